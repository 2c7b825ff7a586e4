package dev.muster.journal.wiring;

import dev.muster.journal.view.JournalQuery;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.kit.streams.CommittedState;
import dev.muster.kit.streams.StreamsService;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Named;

@Controller
@Requires(property = JournalWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class JournalRoutes {
  private final CommittedState state;

  JournalRoutes(@Named(JournalWiring.NAME) StreamsService service) {
    this.state = service.state();
  }

  /** With {@code offset}, the answer includes every entry up to that offset of the topic. */
  @Serves(Route.TASK_JOURNAL)
  HttpResponse<byte[]> page(String taskId, Query asked) {
    int partition = state.partitionOf(taskId);
    Long written = asked.number("partition");
    if (written != null && written != partition) {
      throw ApiException.badRequest(
          "this journal is in partition %d, not %d; the topic's partitions must never change"
              .formatted(partition, written));
    }
    boolean fromCheckpoint = asked.choice("from", "start", "checkpoint").equals("checkpoint");
    JournalQuery query =
        new JournalQuery(
            taskId,
            asked.number("incarnation"),
            asked.number("after"),
            fromCheckpoint,
            asked.limit());
    return state
        .read(partition, asked.number("offset"), query::answer)
        .map(Replies::json)
        .orElseThrow(() -> ApiException.notFound("no journal of task " + Spelling.quote(taskId)));
  }
}
