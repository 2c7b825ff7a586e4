package dev.muster.cli.topics;

import dev.muster.cli.output.Output;
import dev.muster.schemas.topics.TopicReader;
import java.time.Duration;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The loop of a command that prints a topic. */
final class Records {
  private static final Duration POLL = Duration.ofMillis(200);

  private Records() {}

  /** Reads to the topic's present end, or with {@code follow} for as long as anyone listens. */
  static void each(
      TopicReader reader,
      boolean follow,
      Output output,
      Consumer<ConsumerRecord<String, byte[]>> print) {
    while ((follow || !reader.isCaughtUp()) && !output.isClosed()) {
      reader.poll(POLL).forEach(print);
    }
  }
}
