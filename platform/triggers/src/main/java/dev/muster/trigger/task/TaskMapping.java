package dev.muster.trigger.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.expressions.Expression;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.request.TraceContext;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.config.Trigger;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Turns an event into a task. It throws {@link InvalidInputException} for one that makes none. */
public final class TaskMapping {
  private static final int MOST_KEY_BYTES = 16 * 1024;

  private TaskMapping() {}

  /** The request, unless {@code when} leaves the event out. */
  public static Optional<TaskRequest> request(Trigger trigger, TriggerEvent event) {
    Expression when = trigger.when();
    if (when != null && !InvalidInputException.at("when", () -> when.holds(event::variable))) {
      return Optional.empty();
    }
    TaskRequest template = trigger.task();
    var request = new TaskRequest();
    // The copy is shallow: nothing changes a template's parts, and a builder would copy them all.
    template.getSchema().getFields().forEach(f -> request.put(f.pos(), template.get(f.pos())));
    request.setTaskId(trigger.idPrefix() + event.id());
    if (template.getInput() == null) {
      request.setInput(event.content().value().toString());
    }
    request.setKey(text("key", trigger.key(), event, usualKey(template, event)));
    request.setUser(text("user", trigger.user(), event, template.getUser()));
    request.setConversation(
        text("conversation", trigger.conversation(), event, template.getConversation()));
    return Optional.of(request);
  }

  /** The scheduler's command for the event's request. */
  public static Submit command(Trigger trigger, TriggerEvent event, TaskRequest request) {
    // A firing or a call has no key of its own, so its result goes under its task's.
    String own = event.record() == null ? request.getKey() : null;
    byte[] key = own == null ? event.key() : own.getBytes(UTF_8);
    if (key != null && key.length > MOST_KEY_BYTES) {
      throw new InvalidInputException(
          "the key takes %d bytes, and the limit is %d".formatted(key.length, MOST_KEY_BYTES));
    }
    Submit submit = RequestCheck.checkChild(request);
    // The event alone decides the hash, so that it is a repeat also after the trigger was edited.
    submit.setInputHash(Hashes.sha256(Trigger.LABEL + " " + request.getTaskId()));
    submit.setOrigin(event.record());
    submit.setTraceparent(TraceContext.ifValid(event.headers().get(Topic.TRACE_HEADER)));
    submit.setSalt(UUID.randomUUID().toString());
    submit.setNamesUser(true);
    var triggered = new Triggered();
    triggered.setName(trigger.name());
    triggered.setSource(event.record());
    triggered.setTopicId(event.topicId());
    triggered.setKey(key == null ? null : ByteBuffer.wrap(key));
    triggered.setKeySchemaId(
        event.keySchemaId() == null ? null : ByteBuffer.wrap(event.keySchemaId()));
    submit.setTrigger(triggered);
    return submit;
  }

  private static @Nullable String usualKey(TaskRequest template, TriggerEvent event) {
    // Not the bytes, which hold a schema's id: a new version would part a key from itself.
    String key = CellText.of(event.content().key());
    if (template.getKey() != null || key.isEmpty()) {
      return template.getKey();
    }
    return key.length() > RequestCheck.LONGEST_KEY ? Hashes.sha256(key) : key;
  }

  private static @Nullable String text(
      String field, @Nullable Expression expression, TriggerEvent event, @Nullable String usual) {
    if (expression == null) {
      return usual;
    }
    JsonNode value = InvalidInputException.at(field, () -> expression.evaluate(event::variable));
    if (value.isContainerNode()) {
      throw new InvalidInputException(
          field + ": expected text or a number, but it is " + Texts.brief(value.toString(), 100));
    }
    return value.isNull() ? null : value.asText();
  }
}
