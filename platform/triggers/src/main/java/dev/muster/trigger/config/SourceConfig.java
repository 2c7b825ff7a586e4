package dev.muster.trigger.config;

import dev.muster.config.ConfigNode;
import dev.muster.trigger.schedule.Schedule;
import dev.muster.trigger.webhook.HookSecret;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What sets a trigger off. */
public sealed interface SourceConfig {
  /**
   * The records of a topic.
   *
   * @param from where it begins the first time: null for the end, and the epoch for the start
   */
  record FromTopic(String topic, RecordFormat format, @Nullable Instant from)
      implements SourceConfig {
    static FromTopic read(ConfigNode node) {
      node.allowOnly(List.of("topic", "format", "from"));
      return new FromTopic(
          TopicNames.read(node.get("topic")),
          node.get("format").as(RecordFormat.class, RecordFormat.JSON),
          start(node.get("from")));
    }

    private static @Nullable Instant start(ConfigNode node) {
      String text = node.as(String.class, "latest");
      return switch (text) {
        case "latest" -> null;
        case "earliest" -> Instant.EPOCH;
        default -> time(text, node);
      };
    }

    private static Instant time(String text, ConfigNode node) {
      Instant time;
      try {
        time = Instant.parse(text);
      } catch (DateTimeParseException e) {
        throw node.error("expected latest, earliest, or a time such as 2026-01-31T08:00:00Z");
      }
      if (time.isAfter(Instant.now()) || time.isBefore(Instant.EPOCH)) {
        throw node.error("must be between 1970 and now");
      }
      return time;
    }
  }

  /**
   * The firings of a schedule.
   *
   * @param overlap whether a firing starts while the task of an earlier one runs
   */
  record OnSchedule(Schedule schedule, boolean overlap) implements SourceConfig {
    static OnSchedule read(ConfigNode node) {
      node.allowOnly(List.of("schedule", "timezone", "every", "overlap"));
      return new OnSchedule(Schedule.read(node), node.get("overlap").as(Boolean.class, false));
    }
  }

  /** The signed calls to {@code /hooks/NAME}. */
  record FromWebhook(ConfigNode secretEnv) implements SourceConfig {
    static FromWebhook read(ConfigNode node) {
      node.allowOnly(List.of("webhook"));
      node.get("webhook").allowOnly(List.of("secret_env"));
      ConfigNode secretEnv = node.get("webhook").get("secret_env");
      HookSecret.variable(secretEnv);
      return new FromWebhook(secretEnv);
    }
  }
}
