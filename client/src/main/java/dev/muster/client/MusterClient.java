package dev.muster.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.admission.Event;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Submits tasks and follows their reports, over Kafka alone. Share one among all threads. */
public final class MusterClient implements AutoCloseable {
  private static final Duration FLUSH = Duration.ofSeconds(30);

  private final Connection connection;
  private final Producer<String, byte[]> producer;
  private final OpenTickets tickets = new OpenTickets();
  private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();
  private final Subscription answers;

  private MusterClient(Connection connection) {
    this.connection = connection;
    // The reader is placed before anything is published, so no answer can come too early for it.
    var reader = new TopicReader(connection, Topic.DECISIONS, Topic.REJECTIONS);
    producer = connection.producer();
    answers = follow(reader, this::route);
    var unused = answers.ended().whenComplete((nothing, failure) -> tickets.failAll(ended()));
  }

  /** Connects to the default namespace of a cluster that needs no credentials. */
  public static MusterClient connect(String bootstrapServers, String schemaRegistryUrl) {
    return connect(
        Namespace.DEFAULT.name(),
        Map.of("bootstrap.servers", bootstrapServers),
        schemaRegistryUrl,
        Map.of());
  }

  /**
   * Connects to any namespace of any cluster.
   *
   * @param kafka settings of Kafka's clients, {@code bootstrap.servers} among them
   * @param registry settings of the registry's client, under Confluent's names
   */
  public static MusterClient connect(
      String namespace,
      Map<String, String> kafka,
      String schemaRegistryUrl,
      Map<String, String> registry) {
    return connect(
        new Connection(
            new Namespace(namespace), kafka, RegistryClient.of(schemaRegistryUrl, registry)));
  }

  static MusterClient connect(Connection connection) {
    try {
      return new MusterClient(connection);
    } catch (KafkaException e) {
      throw new MusterException("Cannot connect", e);
    }
  }

  /**
   * Publishes a request. Submitting the same one again is safe, and is how to pick up a wait: it
   * gives the one task's report, at once if the task has ended.
   *
   * @throws IllegalArgumentException if the request is not valid; nothing is published
   */
  public Ticket submit(TaskRequest request) {
    return submit(request, null);
  }

  /** Publishes a request whose spans belong to the caller's trace, given in the W3C's form. */
  public Ticket submit(TaskRequest request, @Nullable String traceparent) {
    String inputHash = RequestCheck.check(request).getInputHash();
    var record = connection.record(Topic.REQUESTS, RequestCheck.recordKey(request), request);
    if (traceparent != null) {
      record.headers().add(Topic.TRACE_HEADER, traceparent.getBytes(UTF_8));
    }
    Ticket ticket = tickets.open(request.getTaskId(), inputHash);
    if (answers.ended().isDone()) {
      ticket.fail(ended());
      return ticket;
    }
    var unused =
        producer.send(
            record,
            (position, failure) -> {
              if (failure == null) {
                ticket.published.complete(position);
              } else {
                ticket.fail(new MusterException("Cannot publish " + ticket.taskId, failure));
              }
            });
    return ticket;
  }

  /**
   * Gives the listener each report, of roots and children, from {@code since} on. Those of one run
   * come in order. {@link Instant#EPOCH} means all that Kafka still holds.
   */
  public Subscription followReports(Instant since, Consumer<Report> listener) {
    var reader = new TopicReader(connection, Topic.REPORTS);
    reader.seek(since);
    return follow(reader, record -> listener.accept(connection.decode(Topic.REPORTS, record)));
  }

  Subscription followDecisions(Predicate<@Nullable String> keys, Consumer<Event> listener) {
    return follow(
        new TopicReader(connection, Topic.DECISIONS),
        record -> {
          if (keys.test(record.key())) {
            listener.accept(connection.decode(Topic.DECISIONS, record));
          }
        });
  }

  /** Publishes what is still buffered, and ends all waits and subscriptions. Tasks go on. */
  @Override
  public void close() {
    producer.close(FLUSH);
    subscriptions.forEach(Subscription::close);
  }

  private Subscription follow(
      TopicReader reader, Consumer<ConsumerRecord<String, byte[]>> listener) {
    Subscription subscription = Subscription.start(reader, listener);
    subscriptions.add(subscription);
    var unused =
        subscription.ended().whenComplete((nothing, failure) -> subscriptions.remove(subscription));
    return subscription;
  }

  private void route(ConsumerRecord<String, byte[]> record) {
    if (record.topic().equals(connection.name(Topic.REJECTIONS))) {
      tickets.reject(connection.decode(Topic.REJECTIONS, record));
    } else if (tickets.awaits(record.key())) {
      tickets.answer(connection.decode(Topic.DECISIONS, record));
    }
  }

  private MusterException ended() {
    return answers.ended().isCompletedExceptionally()
        ? new MusterException("The client has failed", answers.ended().exceptionNow())
        : new MusterException("The client is closed", null);
  }
}
