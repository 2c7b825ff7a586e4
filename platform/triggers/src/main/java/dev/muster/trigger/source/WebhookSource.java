package dev.muster.trigger.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.request.Rejections;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.WebhookSeen;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import dev.muster.trigger.task.TaskMapping;
import dev.muster.trigger.task.TriggerEvent;
import dev.muster.trigger.webhook.HookCall;
import dev.muster.trigger.webhook.HookSecret;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Stores the request of each call that reaches this instance, for a {@link WebhookQueue}. Safe for
 * many threads.
 *
 * <p>A GitHub signature never runs out, so a call is remembered for longer than its task. One that
 * made no task is remembered too: sent again with other headers, which are not signed, it might.
 */
public final class WebhookSource {
  /** What came of a call. */
  public enum Outcome {
    ACCEPTED,
    REPEATED,
    IGNORED
  }

  private static final int REMEMBERED = 100_000;
  private static final int FORGET_EVERY = 1_000;
  private static final long NO_REQUEST = -1;

  private final TriggerContext context;
  private final TriggerStates states;
  private final Trigger trigger;
  private final HookSecret secret;
  private final Producer<byte[], byte[]> producer;
  private final AtomicLong calls = new AtomicLong();

  public WebhookSource(TriggerContext context, Trigger trigger, SourceConfig.FromWebhook source) {
    this.context = context;
    this.states = context.states();
    this.trigger = trigger;
    this.secret = HookSecret.read(source.secretEnv());
    this.producer = context.producer();
  }

  public HookSecret secret() {
    return secret;
  }

  public String taskId(HookCall call) {
    return trigger.idPrefix() + call.id();
  }

  /**
   * Returns once the request is durable, if the call makes one.
   *
   * @throws InvalidInputException if the call went to {@code rejections}
   */
  public Outcome take(HookCall call) {
    states.catchUp();
    if (states.get(trigger.name(), WebhookSeen.class, call.id()).isPresent()) {
      return Outcome.REPEATED;
    }
    Optional<Submit> command = command(call);
    if (command.isEmpty()) {
      return Outcome.IGNORED;
    }
    Connection connection = context.connection();
    byte[] value =
        connection.serde(Topic.WEBHOOK_CALLS).encode(new Command(null, null, command.get()));
    var record =
        new ProducerRecord<>(
            connection.name(Topic.WEBHOOK_CALLS), taskId(call).getBytes(UTF_8), value);
    remember(call.id(), false, KafkaCalls.await(producer.send(record)).offset());
    return Outcome.ACCEPTED;
  }

  private Optional<Submit> command(HookCall call) {
    // Once the trigger is edited, a redelivery is judged anew.
    JsonNode rules = trigger.definition().<ObjectNode>deepCopy().without("to");
    String judged = Hashes.sha256(call.id() + rules).substring(0, call.id().length());
    Optional<WebhookSeen> earlier = states.get(trigger.name(), WebhookSeen.class, judged);
    if (earlier.isPresent()) {
      if (earlier.get().getRejected()) {
        throw new InvalidInputException("this call was rejected before; rejections has the cause");
      }
      return Optional.empty();
    }
    try {
      var event = TriggerEvent.of(call.id(), call.value(), call.headers(), Instant.now());
      Optional<Submit> command =
          TaskMapping.request(trigger, event)
              .map(request -> TaskMapping.command(trigger, event, request));
      if (command.isEmpty()) {
        remember(judged, false, NO_REQUEST);
      }
      return command;
    } catch (InvalidInputException e) {
      var origin = new Origin("/hooks/" + trigger.name(), 0, 0L);
      String cause = "trigger " + trigger.name() + ": " + e.getMessage();
      var rejection = Rejections.of(origin, call.body(), RefusalCode.INVALID, cause, Instant.now());
      KafkaCalls.await(producer.send(context.record(rejection, taskId(call).getBytes(UTF_8))));
      remember(judged, true, NO_REQUEST);
      throw e;
    }
  }

  private void remember(String id, boolean rejected, long offset) {
    var seen = new WebhookSeen(Instant.now(), rejected, offset);
    KafkaCalls.await(producer.send(states.record(trigger.name(), seen, id)));
    if (calls.getAndIncrement() % FORGET_EVERY == 0) {
      states.all(trigger.name(), WebhookSeen.class).entrySet().stream()
          .sorted(Map.Entry.comparingByValue(Comparator.comparing(WebhookSeen::getAt).reversed()))
          .skip(REMEMBERED)
          .map(oldest -> producer.send(states.removal(oldest.getKey())))
          .toList()
          .forEach(KafkaCalls::await);
    }
  }
}
