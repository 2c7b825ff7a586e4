package dev.muster.system;

import dev.muster.schemas.topics.Connection;
import java.util.Map;

/** The producer and the consumer of a chaos run, on either side of a trigger. */
final class ChaosRecords implements AutoCloseable {
  static final String TRIGGERS =
      """
      triggers:
        relay:
          topic: chaos-in
          from: earliest
          task: {agent: echo, goal: Pass it on.}
          to: {topic: chaos-out, value: report.output}
          max_pending: 200
      """;

  private static final int KEYS = 200;

  private final UserTopics topics;
  private int written;

  ChaosRecords(Connection connection) {
    topics = new UserTopics(connection);
    topics.create("chaos-in", 4, Map.of());
    topics.create("chaos-out", 3, Map.of());
  }

  void growTo(int total) {
    topics.writeNumbers("chaos-in", written, total, KEYS);
    written = total;
  }

  /** Waits for as long as results keep coming. */
  void finish() {
    for (int results = 0; results < written; ) {
      results = topics.await("chaos-out", results + 1).size();
    }
  }

  Evidence.Relayed evidence() {
    return new Evidence.Relayed(
        UserTopics.byKey(topics.read("chaos-in")), UserTopics.byKey(topics.read("chaos-out")));
  }

  @Override
  public void close() {
    topics.close();
  }
}
