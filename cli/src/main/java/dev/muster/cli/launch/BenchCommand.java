package dev.muster.cli.launch;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.cli.bench.Load;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.config.ConfigFile;
import dev.muster.schemas.topics.Namespace;
import dev.muster.stack.DataFolder;
import dev.muster.stack.Endpoint;
import dev.muster.stack.Lifetime;
import dev.muster.stack.LocalStack;
import dev.muster.stack.WorkerLauncher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Measures a stack of its own, which is set up exactly as that of {@code run} is. */
@Command(
    name = "bench",
    description = {
      "Measure throughput and latency on an embedded stack, with fsync on.",
      "Each task is a request of 300 bytes, one journalled step and a report."
    })
public final class BenchCommand implements Callable<Integer> {
  private static final Duration WARM_UP = Duration.ofSeconds(10);
  private static final int LONE_TASKS = 100;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      description = "How long throughput is measured, after 10s of warm-up (default: 15s).")
  private Duration duration = Duration.ofSeconds(15);

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description =
          "A folder on the disk to measure (default: the temporary folder). What is written there is removed.")
  private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    if (!duration.isPositive()) {
      throw CliException.badInput("--duration must be more than zero.");
    }
    try (var lifetime = new Lifetime(() -> {})) {
      Path folder = Files.createTempDirectory(Files.createDirectories(parent), "muster-bench");
      lifetime.add((AutoCloseable) () -> Utils.delete(folder.toFile()));
      if (Files.getFileStore(folder).type().equals("tmpfs")) {
        output.note(parent + " is in memory, so fsync costs nothing. Name a disk with --data.");
      }
      LocalStack stack = start(folder, lifetime);
      Load load = lifetime.add(new Load(stack.connection()));
      return stack.services().supervise(() -> measure(load));
    }
  }

  private LocalStack start(Path folder, Lifetime lifetime)
      throws IOException, InterruptedException {
    output.status("Starting Kafka");
    Path config = Files.writeString(folder.resolve(WorkerLauncher.CONFIG_NAME), Load.CONFIG);
    DataFolder data = DataFolder.beside(config);
    LocalStack.occupy(data, lifetime);
    WorkerLauncher worker = lifetime.add(new WorkerLauncher(ConfigFile.read(config)));
    var address = new LocalStack.Address(Namespace.DEFAULT, Endpoint.onFreePort(), 0);
    LocalStack stack = LocalStack.start(data, address, lifetime);
    Stack.own(stack).apply(worker.limits());
    worker.start(stack);
    return stack;
  }

  private int measure(Load load) {
    output.status("Warming up");
    load.tasksPerSecond(WARM_UP);
    output.status("Measuring throughput");
    long rate = Math.round(load.tasksPerSecond(duration));
    output.status("Measuring latency");
    List<Duration> times = Stream.generate(load::latency).limit(LONE_TASKS).sorted().toList();
    double p50 = millis(times.get(LONE_TASKS / 2));
    double p99 = millis(times.get(LONE_TASKS * 99 / 100 - 1));
    output.json(
        JsonNodeFactory.instance
            .objectNode()
            .put("tasks_per_second", rate)
            .put("p50_ms", p50)
            .put("p99_ms", p99)
            .put("tasks", load.tasks()));
    output.line(
        String.format(
            Locale.ROOT,
            "%,d tasks a second, with %d in flight.%nAlone, a task takes %.1f ms (p50) and %.1f ms (p99).",
            rate,
            Load.IN_FLIGHT,
            p50,
            p99));
    return Exit.OK;
  }

  private static double millis(Duration time) {
    return Math.round(time.toNanos() / 1e5) / 10.0;
  }
}
