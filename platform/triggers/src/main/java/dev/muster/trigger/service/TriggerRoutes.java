package dev.muster.trigger.service;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.trigger.TriggerPause;
import dev.muster.schemas.trigger.TriggerStatus;
import dev.muster.trigger.config.Trigger;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Error;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import org.apache.kafka.common.KafkaException;

/** Any instance can answer these, since each has the state of all triggers. */
@Controller
@Requires(property = TriggerWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class TriggerRoutes {
  private final TriggerService service;
  private final TriggerStatuses statuses;

  TriggerRoutes(TriggerService service, TriggerStatuses statuses) {
    this.service = service;
    this.statuses = statuses;
  }

  @Serves(Route.TRIGGER_LIST)
  HttpResponse<byte[]> list() {
    return Replies.page("triggers", statuses.read(service.triggers()), null);
  }

  @Serves(Route.PAUSE_TRIGGER)
  HttpResponse<byte[]> pause(String name) {
    return Replies.json(setPaused(name, true));
  }

  @Serves(Route.RESUME_TRIGGER)
  HttpResponse<byte[]> resume(String name) {
    return Replies.json(setPaused(name, false));
  }

  @Error
  HttpResponse<byte[]> unavailable(KafkaException outage) {
    return ApiException.unavailable("Kafka does not answer: " + outage.getMessage()).reply();
  }

  private TriggerStatus setPaused(String name, boolean paused) {
    List<Trigger> all = service.triggers();
    List<Trigger> named = all.stream().filter(each -> each.name().equals(name)).toList();
    if (named.isEmpty()) {
      throw ApiException.notFound(
          Spelling.unknown("trigger", name, all.stream().map(Trigger::name).toList()));
    }
    service.context().states().put(name, new TriggerPause(paused));
    return statuses.read(named).getFirst();
  }
}
