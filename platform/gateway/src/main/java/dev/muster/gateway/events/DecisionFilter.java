package dev.muster.gateway.events;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.jspecify.annotations.Nullable;

/**
 * Which decisions a client gets. Unless it names a task, it gets the course of runs: what happens
 * to each task, without the task's own exchanges with its worker or the bulk of its report.
 */
record DecisionFilter(@Nullable String run, @Nullable String task, Set<String> types) {
  private static final List<String> ALL_TYPES =
      Stream.concat(
              Event.getClassSchema().getField("body").schema().getTypes().stream()
                  .map(Schema::getName),
              Stream.of(DeltaFeed.TYPE))
          .toList();
  private static final Set<String> DETAIL =
      Set.of("Permit", "Nudge", "Kill", "Fenced", DeltaFeed.TYPE);
  private static final Set<String> CHATTER = Set.of("Ack", "Pong");
  private static final List<String> BULK =
      List.of(
          "request", "report", "output", "facts", "hypotheses", "unknowns", "gaps", "artifacts");

  /** {@code types} is a list with commas, or null for the usual ones. */
  static DecisionFilter of(@Nullable String run, @Nullable String task, @Nullable String types) {
    List<String> named =
        types == null
            ? ALL_TYPES.stream()
                .filter(type -> !CHATTER.contains(type) && (task != null || !DETAIL.contains(type)))
                .toList()
            : Arrays.stream(types.split(",", -1)).map(String::strip).toList();
    for (String type : named) {
      if (!ALL_TYPES.contains(type)) {
        throw ApiException.badRequest(Spelling.unknown("event type", type, ALL_TYPES));
      }
    }
    if (task == null && named.contains(DeltaFeed.TYPE)) {
      throw ApiException.badRequest("The type " + DeltaFeed.TYPE + " needs the parameter 'task'.");
    }
    return new DecisionFilter(run, task, Set.copyOf(named));
  }

  /** The task whose deltas the client gets, if any. */
  @Nullable String deltasOf() {
    return types.contains(DeltaFeed.TYPE) ? task : null;
  }

  Optional<Feed.Item> select(Event event) {
    String type = ((GenericContainer) event.getBody()).getSchema().getName();
    if (!types.contains(type)
        || (run != null && !run.equals(event.getRunId()))
        || (task != null && !task.equals(event.getTaskId()))) {
      return Optional.empty();
    }
    ObjectNode data = PlainJson.toTree(event);
    if (task == null) {
      data.withObjectProperty("body").remove(BULK);
    }
    return Optional.of(new Feed.Item(type, data));
  }
}
