package dev.muster.gateway.erasure;

import dev.muster.gateway.artifact.ArtifactCollector;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.ErasureFinished;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Takes an erasure from the end of the scheduler's part to its own. Every step may be repeated, so
 * any gateway can take it up again from what the erasures topic says, and several can at once.
 */
final class ErasureSteps implements ErasureQueue.Steps {
  /** In this order: the gateway and the journal find tasks that the later ones must know. */
  static final List<ServiceName> SERVICES =
      List.of(
          ServiceName.GATEWAY,
          ServiceName.JOURNAL,
          ServiceName.LEDGER,
          ServiceName.MEMORY,
          ServiceName.INDEX);

  private static final int TASKS_PER_RECORD = 1_000;

  private final Connection connection;
  private final ErasureLog log;
  private final Erasure erasure;
  private final Producer<String, byte[]> producer;
  private final ArtifactCollector artifacts;

  ErasureSteps(
      Connection connection,
      ErasureLog log,
      Erasure erasure,
      Producer<String, byte[]> producer,
      ArtifactCollector artifacts) {
    this.connection = connection;
    this.log = log;
    this.erasure = erasure;
    this.producer = producer;
    this.artifacts = artifacts;
  }

  @Override
  public void await(ServiceName service) throws InterruptedException, ExecutionException {
    String name = service.toString();
    int parts =
        switch (service) {
          case GATEWAY -> findInDecisions();
          case JOURNAL ->
              broadcast(
                  Changelog.JOURNAL,
                  Topic.JOURNAL,
                  body ->
                      JournalEntry.newBuilder()
                          .setRef(new AttemptRef("", 0L, 0))
                          .setBody(body)
                          .build());
          case LEDGER ->
              broadcast(
                  Changelog.LEDGER,
                  Topic.LEDGER_COMMANDS,
                  body -> new LedgerCommand("", "", Author.newBuilder().build(), body, null));
          case MEMORY ->
              broadcast(
                  Changelog.MEMORY,
                  Topic.MEMORY_COMMANDS,
                  body ->
                      new MemoryCommand(
                          "", "", Writer.newBuilder().setRole(WriterRole.CURATOR).build(), body));
          // It reads the scheduler's decisions, and needs no command.
          case INDEX -> holdsAnything(Changelog.INDEX) ? 1 : 0;
          default -> throw new IllegalArgumentException(name + " has no part in an erasure");
        };
    log.await(() -> log.partsDone(erasure, name) >= parts);
  }

  @Override
  public void finish() throws IOException, InterruptedException, ExecutionException {
    // A running attempt may have uploaded the same content, and not yet written down its reference.
    artifacts.remove(
        log.artifacts(erasure),
        Objects.requireNonNullElse(erasure.getRunningSince(), erasure.getAt()));
    publish(new ErasureFinished(erasure.getId(), Instant.now()));
    log.await(() -> log.finishedAt(erasure) != null);
  }

  /** The topic may still hold tasks that the scheduler and the journal have forgotten. */
  private int findInDecisions() throws InterruptedException, ExecutionException {
    String name = ServiceName.GATEWAY.toString();
    if (log.partsDone(erasure, name) > 0) {
      return 1;
    }
    Set<ErasedTask> found = new HashSet<>();
    PastTasks.each(
        connection,
        (user, task) -> {
          long incarnation = task.getRef().getIncarnation();
          if (user.equals(erasure.getUserHash()) && incarnation <= erasure.getOffset()) {
            String id = Hashes.sha256(task.getRef().getTaskId());
            found.add(new ErasedTask(id, incarnation, task.getInputHash()));
          }
        });
    log.tasks(erasure).forEach(found::remove);
    for (Erased page : pages(List.copyOf(found))) {
      publish(page);
    }
    publish(new PartErased(erasure.getId(), name, 0, (long) found.size()));
    return 1;
  }

  /** Sends the tasks and then the erasure to each partition, and says how many must answer. */
  private <C extends SpecificRecord> int broadcast(
      Changelog store, Topic<C> input, Function<SpecificRecord, C> command)
      throws InterruptedException, ExecutionException {
    String topic = connection.name(input);
    int partitions = producer.partitionsFor(topic).size();
    // Asked first, because the command itself makes a running service write.
    boolean awaited = holdsAnything(store);
    List<SpecificRecord> bodies = new ArrayList<>(pages(log.tasks(erasure)));
    bodies.add(erasure);
    for (SpecificRecord body : bodies) {
      byte[] value = connection.serde(input).encode(command.apply(body));
      for (int partition = 0; partition < partitions; partition++) {
        producer.send(new ProducerRecord<>(topic, partition, "", value)).get();
      }
    }
    return awaited ? partitions : 0;
  }

  /** An installation may do without a service, whose changelog then has never been written. */
  private boolean holdsAnything(Changelog store) {
    try (Consumer<String, byte[]> consumer = connection.consumer()) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(store.topic(connection.namespace())).stream()
              .map(each -> new TopicPartition(each.topic(), each.partition()))
              .toList();
      return consumer.endOffsets(partitions).values().stream().anyMatch(end -> end > 0);
    }
  }

  private List<Erased> pages(List<ErasedTask> tasks) {
    List<Erased> pages = new ArrayList<>();
    for (int from = 0; from < tasks.size(); from += TASKS_PER_RECORD) {
      int to = Math.min(tasks.size(), from + TASKS_PER_RECORD);
      pages.add(new Erased(erasure.getId(), tasks.subList(from, to), List.of()));
    }
    return pages;
  }

  private void publish(SpecificRecord body) throws InterruptedException, ExecutionException {
    producer.send(connection.record(Topic.ERASURES, null, new ErasureEntry(body))).get();
  }
}
