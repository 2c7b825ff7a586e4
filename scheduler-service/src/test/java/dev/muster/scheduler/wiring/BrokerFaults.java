package dev.muster.scheduler.wiring;

import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** What a test takes away from the scheduler, on the broker. */
final class BrokerFaults {
  private static final ConditionFactory PATIENTLY =
      Awaitility.await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(2));

  private BrokerFaults() {}

  /** Waits until a transaction is open, and aborts it. */
  static void abortOpenTransactions(Connection connection) throws Exception {
    try (Admin admin = connection.admin()) {
      Callable<List<String>> open =
          () ->
              admin.listTransactions().all().get().stream()
                  .filter(each -> each.state() == TransactionState.ONGOING)
                  .map(TransactionListing::transactionalId)
                  .toList();
      admin.fenceProducers(PATIENTLY.until(open, ids -> !ids.isEmpty())).all().get();
    }
  }

  /** The scheduler must have stopped. */
  static void deleteGroups(Connection connection) {
    var groups = List.of("muster.scheduler", "muster.intake-requests", "muster.intake-control");
    try (Admin admin = connection.admin()) {
      for (String group : groups) {
        admin.removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions());
        PATIENTLY
            .ignoreExceptions()
            .untilAsserted(() -> admin.deleteConsumerGroups(List.of(group)).all().get());
      }
    }
  }
}
