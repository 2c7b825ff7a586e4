package dev.muster.gateway.erasure;

import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.erasure.ErasureRecord;
import dev.muster.schemas.erasure.TopicExpiry;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicRetention;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.time.Instant;
import java.util.List;

/** The record of erasures. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class ErasureRoutes {
  private final Connection connection;
  private final Eraser eraser;

  ErasureRoutes(Connection connection, Eraser eraser) {
    this.connection = connection;
    this.eraser = eraser;
  }

  @Serves(Route.ERASURES)
  HttpResponse<byte[]> list(Query asked) {
    Long after = asked.number("after");
    List<ErasureRecord> page =
        eraser.records().stream()
            .filter(record -> after == null || record.getErasure().getOffset() > after)
            .limit(asked.limit())
            .toList();
    boolean full = page.size() == asked.limit();
    return Replies.page(
        "erasures", page, full ? Long.toString(page.getLast().getErasure().getOffset()) : null);
  }

  @Serves(Route.ERASURE)
  HttpResponse<byte[]> latest(String userHash) {
    ErasureRecord record =
        eraser.records().reversed().stream()
            .filter(each -> each.getErasure().getUserHash().equals(userHash))
            .findFirst()
            .orElseThrow(
                () -> ApiException.notFound("The scheduler has finished no erasure of that user."));
    Instant finished = record.getFinishedAt();
    if (finished != null) {
      // What is kept for ever by design holds nothing of a user.
      List<String> withoutText =
          Topic.all().stream()
              .filter(topic -> topic.is(Topic.Trait.KEPT))
              .map(connection::name)
              .toList();
      record.setTopics(
          new TopicRetention(connection)
              .goneBy(finished).entrySet().stream()
                  .filter(topic -> !withoutText.contains(topic.getKey()))
                  .map(topic -> new TopicExpiry(topic.getKey(), topic.getValue().orElse(null)))
                  .toList());
    }
    return Replies.json(record);
  }
}
