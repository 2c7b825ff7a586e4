package dev.muster.gateway.erasure;

import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.OwnersNoted;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.NoteOwner;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/** The tasks with a user that the decisions topic holds, whether or not a store still does. */
final class PastTasks {
  private static final Duration POLL = Duration.ofMillis(200);

  private PastTasks() {}

  /** Gives each dispatch with the hash of its user's name. */
  static void each(Connection connection, BiConsumer<String, Dispatch> action) {
    try (var reader = new TopicReader(connection, Topic.DECISIONS)) {
      reader.seek(0);
      while (!reader.isCaughtUp()) {
        for (ConsumerRecord<String, byte[]> record : reader.poll(POLL)) {
          if (bodyOf(connection, record) instanceof Dispatch task
              && task.getRequest().getUser() != null) {
            action.accept(Hashes.sha256(task.getRequest().getUser()), task);
          }
        }
      }
    }
  }

  /**
   * Earlier releases did not tell a ledger whose task wrote to it. That is made up for once, before
   * the topic's retention takes away the only record of it.
   */
  static void noteOwners(Connection connection) throws InterruptedException, ExecutionException {
    var failure = new AtomicReference<@Nullable Exception>();
    Producer<String, byte[]> producer = connection.producer();
    try {
      each(
          connection,
          (user, task) -> {
            for (LedgerCommand note : notesOf(user, task)) {
              var unused =
                  producer.send(
                      connection.record(Topic.LEDGER_COMMANDS, note.getLedger(), note),
                      (place, failed) -> failure.compareAndSet(null, failed));
            }
          });
      producer.flush();
      if (failure.get() != null) {
        throw new ExecutionException(failure.get());
      }
      var done = new ErasureEntry(new OwnersNoted());
      producer.send(connection.record(Topic.ERASURES, null, done)).get();
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  /** A batch's row is also written from its task's report, whose author has no offset. */
  private static List<LedgerCommand> notesOf(String user, Dispatch task) {
    TaskRequest request = task.getRequest();
    String ledger = Objects.requireNonNull(request.getLedger());
    long admitted = task.getRef().getIncarnation();
    return (RowLabels.areIn(request.getLabels()) ? List.of(admitted, 0L) : List.of(admitted))
        .stream()
            .map(offset -> new Author(request.getTaskId(), offset, 0, "", ""))
            .map(author -> new LedgerCommand("", ledger, author, new NoteOwner(), user))
            .toList();
  }

  /** Most records without a key answer a heartbeat. No query shows one that cannot be read. */
  private static @Nullable Object bodyOf(
      Connection connection, ConsumerRecord<String, byte[]> record) {
    try {
      return record.key() == null ? null : connection.decode(Topic.DECISIONS, record).getBody();
    } catch (BadRecordException e) {
      return null;
    }
  }
}
