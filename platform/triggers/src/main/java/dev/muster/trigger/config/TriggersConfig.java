package dev.muster.trigger.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.config.ConfigNode;
import dev.muster.expressions.Expression;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.webhook.HookSecret;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads and checks the section. Errors name their key. */
public final class TriggersConfig {
  private static final List<String> SOURCE_VARIABLES =
      List.of("value", "key", "headers", "topic", "timestamp", "event");
  private static final List<String> RESULT_VARIABLES = List.of("report", "input");

  /** The keys that every kind of source has. The others are the source's own. */
  private static final List<String> COMMON =
      List.of("when", "key", "user", "conversation", "task", "to", "max_pending");

  /** By the key that names each kind. */
  private static final Map<String, Function<ConfigNode, SourceConfig>> SOURCES =
      Map.of(
          "topic",
          SourceConfig.FromTopic::read,
          "schedule",
          SourceConfig.OnSchedule::read,
          "every",
          SourceConfig.OnSchedule::read,
          "webhook",
          SourceConfig.FromWebhook::read);

  private static final Map<String, Function<ConfigNode, SinkConfig>> SINKS =
      Map.of("topic", SinkConfig.ToTopic::read, "webhook", SinkConfig.ToWebhook::read);

  private static final int USUAL_PENDING = 1_000;
  private static final int MOST_PENDING = 100_000;

  /** The usual day would fail the tasks that wait behind a daily cap on spending. */
  private static final String DEADLINE = "30d";

  private TriggersConfig() {}

  /** The triggers of a whole muster.yaml, in its order. */
  public static List<Trigger> read(ConfigNode project, Namespace namespace) {
    return project.get("triggers").entries().entrySet().stream()
        .map(entry -> trigger(entry.getKey(), entry.getValue(), namespace))
        .toList();
  }

  /** Throws unless the environment has a trigger's secrets, which only its service needs. */
  public static void checkSecrets(Trigger trigger) {
    if (trigger.source() instanceof SourceConfig.FromWebhook from) {
      HookSecret.read(from.secretEnv());
    }
    Destination to = trigger.to();
    if (to != null && to.sink() instanceof SinkConfig.ToWebhook webhook) {
      webhook.target().secret();
    }
  }

  private static Trigger trigger(String name, ConfigNode node, Namespace namespace) {
    if (!name.matches("[A-Za-z0-9][A-Za-z0-9_-]{0,63}")) {
      throw node.error("a trigger's name has 1 to 64 letters, digits, '-' and '_'");
    }
    SourceConfig source = oneOf(SOURCES, node.without(COMMON));
    int maxPending = node.get("max_pending").atLeast(1).orElse(USUAL_PENDING);
    if (maxPending > MOST_PENDING) {
      throw node.get("max_pending").error("must be at most " + MOST_PENDING);
    }
    return new Trigger(
        name,
        source,
        expression(node.get("when"), SOURCE_VARIABLES),
        expression(node.get("key"), SOURCE_VARIABLES),
        expression(node.get("user"), SOURCE_VARIABLES),
        expression(node.get("conversation"), SOURCE_VARIABLES),
        task(name, node.get("task")),
        node.get("to").isPresent() ? destination(node.get("to"), source, namespace) : null,
        maxPending,
        node.json());
  }

  private static Destination destination(
      ConfigNode node, SourceConfig source, Namespace namespace) {
    SinkConfig sink = oneOf(SINKS, node.without(List.of("when", "value")));
    if (sink instanceof SinkConfig.ToTopic to) {
      if (source instanceof SourceConfig.FromTopic from && from.topic().equals(to.topic())) {
        throw node.get("topic").error("is also the source, so each result would start a task");
      }
      if (to.topic().startsWith(namespace.qualify(""))) {
        throw node.get("topic").error("names that begin '" + namespace + ".' are Muster's own");
      }
    }
    return new Destination(
        sink,
        expression(node.get("when"), RESULT_VARIABLES),
        expression(node.get("value"), RESULT_VARIABLES));
  }

  private static <T> T oneOf(Map<String, Function<ConfigNode, T>> kinds, ConfigNode node) {
    List<String> given = node.entries().keySet().stream().filter(kinds::containsKey).toList();
    if (given.size() != 1) {
      throw node.error("needs exactly one of: " + String.join(", ", new TreeSet<>(kinds.keySet())));
    }
    return requireNonNull(kinds.get(given.getFirst())).apply(node);
  }

  private static @Nullable Expression expression(ConfigNode node, List<String> variables) {
    String text = node.isPresent() ? node.as(String.class) : null;
    try {
      return text == null ? null : new Expression(text, variables);
    } catch (InvalidInputException e) {
      throw node.error(String.valueOf(e.getMessage()));
    }
  }

  private static TaskRequest task(String name, ConfigNode node) {
    if (!(node.json() instanceof ObjectNode fields)) {
      throw node.error("expected a task, with keys such as 'agent' and 'goal'");
    }
    if (fields.has("task_id")) {
      throw node.get("task_id").error("a trigger names its tasks itself");
    }
    try {
      TaskRequest task =
          PlainJson.fromTree(fields.deepCopy().put("task_id", name), TaskRequest.class);
      var unused = RequestCheck.check(task);
      var labels = new HashMap<>(task.getLabels());
      labels.put(Trigger.LABEL, name);
      task.setLabels(labels);
      task.setDeadline(requireNonNullElse(task.getDeadline(), DEADLINE));
      return task;
    } catch (InvalidInputException e) {
      throw node.error(String.valueOf(e.getMessage()));
    }
  }
}
