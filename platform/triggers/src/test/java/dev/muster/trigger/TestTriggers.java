package dev.muster.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.config.ConfigFile;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;

/** Triggers from YAML, and records for them. */
public final class TestTriggers {
  private TestTriggers() {}

  /** The trigger {@code t} on the topic {@code in}, with those further lines. */
  public static Trigger with(String... lines) {
    return parse("topic: in\ntask: {agent: a, goal: g}\n" + String.join("\n", lines));
  }

  public static Trigger parse(String entry) {
    byte[] yaml = ("triggers:\n  t:\n" + entry.indent(4)).getBytes(UTF_8);
    var project = ConfigFile.parse(yaml, Path.of("muster.yaml"), Map.of());
    return TriggersConfig.read(project, Namespace.DEFAULT).getFirst();
  }

  /** Offset 7 of partition 2, written a second after the epoch. */
  public static ConsumerRecord<byte[], byte[]> record(byte[] key, byte[] value) {
    return new ConsumerRecord<>(
        "in",
        2,
        7,
        1_000,
        TimestampType.CREATE_TIME,
        0,
        0,
        key,
        value,
        new RecordHeaders(),
        Optional.empty());
  }
}
