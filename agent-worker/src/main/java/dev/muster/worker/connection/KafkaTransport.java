package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.runtime.memory.MemoryLink;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes to Kafka from one thread, so that no attempt or timer ever blocks on the producer. */
final class KafkaTransport implements Transport, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaTransport.class);
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);
  private static final Duration TIME_TO_FLUSH = Duration.ofSeconds(2);
  private static final Duration GATHER = Duration.ofMillis(4);
  private static final Duration LONGEST_GATHER = Duration.ofMillis(50);

  private record Write(
      Supplier<ProducerRecord<String, byte[]>> record, CompletableFuture<Position> place) {}

  private final Connection connection;
  private final Reads reads;
  private final Producer<String, byte[]> producer;
  private final WriteQueue<Write> writes = new WriteQueue<>(GATHER, LONGEST_GATHER);
  private final Thread sender;
  private final DeltaPublisher deltas;

  KafkaTransport(Connection connection, Reads reads) {
    this.connection = connection;
    this.reads = reads;
    this.deltas = new DeltaPublisher(connection);
    // Giving up on one entry and delivering the next would leave a hole in a journal. A send also
    // blocks in an outage, for a topic's metadata or for room in the buffer.
    this.producer =
        connection.producer(
            Map.of(
                ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
                Integer.MAX_VALUE,
                ProducerConfig.MAX_BLOCK_MS_CONFIG,
                Long.MAX_VALUE));
    this.sender = Thread.ofPlatform().daemon().name("muster-worker-out").start(this::sendAll);
  }

  @Override
  public void publish(Command command) {
    var unused = writeNow(() -> connection.record(Topic.ADMISSION, null, command));
  }

  @Override
  public Future<Position> append(JournalEntry entry) {
    return write(() -> connection.record(Topic.JOURNAL, entry.getRef().getTaskId(), entry));
  }

  @Override
  public void flush() {
    writes.flush();
  }

  @Override
  public void show(ReplyDelta delta) {
    deltas.offer(delta);
  }

  @Override
  public LedgerLink ledger() {
    return new StackLedger(
        command ->
            writeNow(() -> connection.record(Topic.LEDGER_COMMANDS, command.getLedger(), command)),
        reads);
  }

  @Override
  public MemoryLink memory() {
    return new StackMemory(
        command ->
            writeNow(() -> connection.record(Topic.MEMORY_COMMANDS, command.getUser(), command)),
        request -> writeNow(() -> connection.record(Topic.REQUESTS, request.getTaskId(), request)),
        reads);
  }

  private Future<Position> writeNow(Supplier<ProducerRecord<String, byte[]>> record) {
    Future<Position> place = write(record);
    flush();
    return place;
  }

  private Future<Position> write(Supplier<ProducerRecord<String, byte[]>> record) {
    var place = new CompletableFuture<Position>();
    writes.add(new Write(record, place));
    return place;
  }

  @Override
  public JsonNode read(String path, Predicate<JsonNode> ready) throws InterruptedException {
    return reads.get(path, ready);
  }

  private void sendAll() {
    try {
      while (true) {
        WriteQueue.Batch<Write> batch = writes.take();
        for (Write write : batch.writes()) {
          while (!handOver(write)) {
            Thread.sleep(RETRY_PAUSE);
          }
        }
        var unused =
            batch.writes().getLast().place().whenComplete((at, e) -> batch.answered().run());
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  /** False during an outage. */
  private boolean handOver(Write write) {
    try {
      var unused =
          producer.send(
              write.record().get(),
              (where, error) -> {
                if (error == null) {
                  write.place().complete(new Position(where.partition(), where.offset()));
                } else {
                  fail(write, error);
                }
              });
    } catch (RegistryUnavailableException e) {
      LOG.warn("Waiting for the schema registry: {}", e.getMessage());
      return false;
    } catch (RuntimeException e) {
      fail(write, e);
    }
    return true;
  }

  private void fail(Write write, Exception error) {
    if (sender.isAlive() && !sender.isInterrupted()) {
      LOG.warn("A write to Kafka failed: {}", error.toString());
    }
    write.place().completeExceptionally(error);
  }

  @Override
  public void close() {
    deltas.close();
    sender.interrupt();
    producer.close(TIME_TO_FLUSH);
  }
}
