package dev.muster.trigger.config;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.expressions.Expression;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the section.
 *
 * @param task what each of its tasks asks for, less the id and the input
 * @param to null if results go only to {@code reports}
 * @param definition the entry as written, which tells whether it has been edited
 */
public record Trigger(
    String name,
    SourceConfig source,
    @Nullable Expression when,
    @Nullable Expression key,
    @Nullable Expression user,
    @Nullable Expression conversation,
    TaskRequest task,
    @Nullable Destination to,
    int maxPending,
    JsonNode definition) {
  /** On each task of a trigger, with its name. No request from outside may carry it. */
  public static final String LABEL = "muster.trigger";

  /** What the ids of its tasks begin with. A name holds no dot, so no two triggers share an id. */
  public String idPrefix() {
    return name + ".";
  }

  /** The user's topics that it reads or writes. */
  public List<String> topics() {
    List<String> topics = new ArrayList<>();
    if (source instanceof SourceConfig.FromTopic from) {
      topics.add(from.topic());
    }
    if (to != null && to.sink() instanceof SinkConfig.ToTopic sink) {
      topics.add(sink.topic());
    }
    return topics;
  }
}
