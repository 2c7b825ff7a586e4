package dev.muster.scheduler.topology;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.infra.EmbeddedKafka;
import dev.muster.kit.ServiceSettings;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Projection;
import dev.muster.kit.streams.Projector;
import dev.muster.kit.streams.StreamsService;
import dev.muster.scheduler.Commands;
import dev.muster.scheduler.admission.Admission;
import dev.muster.scheduler.admission.Queries;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The scheduler working off a backlog. Each task is a run of its own and takes two commands, one
 * that submits it and one that reports it.
 */
class SchedulerBenchmark {
  private static final int SLOTS = 64;
  private static final int FEW_QUEUED = 2_000;
  private static final int QUEUED = 100_000;
  private static final int COMMANDS_PER_POLL = 1_000;
  private static final int WARM_UP_TASKS = 75_000;
  private static final int MEASURED_TASKS = 50_000;

  private record Mark(long wallNanos, long cpuNanos) {}

  private record Span(String name, long first, long last) {}

  private final Map<Long, Mark> marks = new ConcurrentHashMap<>();
  private final Deque<Command> ends = new ArrayDeque<>();
  private long offset;

  @Test
  void theStateMachineOnRocksDb(@TempDir Path folder) throws Exception {
    Deque<Command> backlog = new ArrayDeque<>();
    List<Span> spans = writeBacklog(backlog::add);
    try (var store = new RocksStore(folder)) {
      var admission = new Admission(store);
      for (long at = 0; !backlog.isEmpty(); at++) {
        admission.handle(at, at / 20, backlog.removeFirst());
        if (at % COMMANDS_PER_POLL == 0) {
          store.commit();
        }
        mark(at, spans);
      }
      check(new Queries(store).overview().getTotals());
    }
    spans.forEach(span -> print("state machine", span));
  }

  /** Adds decoding, the changelog, every output topic, transactions and a broker with fsync on. */
  @Test
  void theWholeScheduler(@TempDir Path folder) throws Exception {
    try (EmbeddedKafka kafka = EmbeddedKafka.start(folder.resolve("kafka"), 0)) {
      Map<String, String> broker = Map.of("bootstrap.servers", kafka.bootstrapServers());
      Connection connection = new Connection(Namespace.DEFAULT, broker, RegistryClient.inMemory());
      new TopicSetup(connection).create();
      List<Span> spans;
      try (Producer<String, byte[]> producer = connection.producer(Map.of("linger.ms", 50))) {
        spans =
            writeBacklog(
                command -> producer.send(connection.record(Topic.ADMISSION, null, command)));
      }
      Projection<Command> timed =
          new Projection<>(
              "scheduler", Topic.ADMISSION, EventRouting.OUTPUTS, s -> timed(s, spans));
      ServiceSettings settings = ServiceSettings.local(folder.resolve("state"));
      try (StreamsService service = StreamsService.start(timed, connection, settings)) {
        await().atMost(Duration.ofMinutes(15)).until(() -> marks.containsKey(offset - 1));
        check(
            service.state().read(0, offset - 1, view -> new Queries(view).overview().getTotals()));
      }
      spans.forEach(span -> print("scheduler", span));
    }
  }

  private static void check(Totals totals) {
    assertThat(totals.getReports()).isEqualTo(WARM_UP_TASKS + 3L * MEASURED_TASKS);
    assertThat(totals.getQueued()).isEqualTo(QUEUED);
  }

  private List<Span> writeBacklog(Consumer<Command> topic) {
    Consumer<Command> log = topic.andThen(command -> offset++);
    log.accept(Commands.slots(SLOTS));
    log.accept(Commands.join(0, SLOTS));
    submit(SLOTS, log);
    churn("warm-up", WARM_UP_TASKS, log);
    Span empty = churn("nothing queued", MEASURED_TASKS, log);
    submit(FEW_QUEUED, log);
    Span few = churn("2,000 queued", MEASURED_TASKS, log);
    submit(QUEUED - FEW_QUEUED, log);
    return List.of(empty, few, churn("100,000 queued", MEASURED_TASKS, log));
  }

  /** Ends the oldest task and submits a new one, over and over, so the queue keeps its length. */
  private Span churn(String name, int tasks, Consumer<Command> log) {
    long first = offset;
    for (int i = 0; i < tasks; i++) {
      log.accept(ends.removeFirst());
      submit(1, log);
    }
    return new Span(name, first, offset - 1);
  }

  private void submit(int tasks, Consumer<Command> log) {
    for (int i = 0; i < tasks; i++) {
      // Scattered like the ids that clients make up, which is harder on RocksDB than a sequence.
      String id = Long.toHexString(offset * 0x9e3779b97f4a7c15L);
      Command submit = Commands.submit(id);
      String hash = ((Submit) submit.getBody()).getInputHash();
      ends.add(Commands.succeed(new AttemptRef(id, offset, 1), hash));
      log.accept(submit);
    }
  }

  /** Without the clock: the worker sends no heartbeats, and a tick would evict it. */
  private Projector<Command> timed(Store store, List<Span> spans) {
    Projector<Command> scheduler = Scheduler.PROJECTION.projectors().apply(store);
    return (command, delivery, outbox) -> {
      scheduler.apply(command, delivery, outbox);
      mark(delivery.offset(), spans);
    };
  }

  private void mark(long at, List<Span> spans) {
    for (Span span : spans) {
      if (at == span.first() || at == span.last()) {
        long cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        marks.put(at, new Mark(System.nanoTime(), cpu));
      }
    }
  }

  private void print(String what, Span span) {
    Mark first = requireNonNull(marks.get(span.first()));
    Mark last = requireNonNull(marks.get(span.last()));
    double commands = (double) (span.last() - span.first());
    System.out.printf(
        "%s, %s: %,.0f commands/s; its thread used %.1f us of CPU for each%n",
        what,
        span.name(),
        commands * 1e9 / (last.wallNanos() - first.wallNanos()),
        (last.cpuNanos() - first.cpuNanos()) / 1e3 / commands);
  }
}
