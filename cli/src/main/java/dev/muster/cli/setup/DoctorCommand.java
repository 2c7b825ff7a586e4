package dev.muster.cli.setup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Words;
import dev.muster.cli.stack.Api;
import dev.muster.cli.stack.ClusterOptions;
import dev.muster.cli.stack.Stack;
import dev.muster.cli.stack.StackOptions;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.gateway.artifact.BlobStore;
import dev.muster.models.ModelCheck;
import dev.muster.models.Models;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import dev.muster.worker.wiring.WorkerSettings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Goes on after a failure, so that one run names everything that is wrong. */
@Command(
    name = "doctor",
    description = "Check this machine, a muster.yaml, and the cluster or stack that is named.")
public final class DoctorCommand implements Callable<Integer> {
  private static final Path USUAL_CONFIG = Path.of("muster.yaml");
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final long GIB = 1L << 30;
  private static final String PROBE = "muster doctor\n";

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The project (default: muster.yaml, if there is one).")
  private @Nullable Path config;

  @Option(
      names = "--models",
      description = "Also make one small call, with one tool, to each model.")
  private boolean callModels;

  @Mixin private StackOptions options;
  @Mixin private Output output;

  private @Nullable ConfigNode project;
  private @Nullable Connection connection;

  @Override
  public Integer call() throws InterruptedException {
    var checks = new Checks(output);
    ClusterOptions cluster = options.cluster();
    cluster.registerSchemas(false);
    cluster.waitAtMost(PATIENCE);
    checks.run("java", DoctorCommand::java);
    checks.run("disk", DoctorCommand::disk);
    if (config != null || callModels || Files.exists(USUAL_CONFIG)) {
      checks.run("config", () -> readProject(config == null ? USUAL_CONFIG : config));
    }
    try (Stack stack = options.open()) {
      boolean answers = stack.isServerNamed() && checkStack(checks, stack.api());
      if ((answers || cluster.isMentioned()) && checks.run("kafka", () -> connect(stack))) {
        checkCluster(checks, requireNonNull(connection));
      }
    }
    ConfigNode file = project;
    if (file != null && file.get("artifacts").isPresent()) {
      checks.run("artifacts", () -> artifacts(file));
    }
    if (file != null && callModels) {
      checkModels(checks, file);
    }
    return checks.exitCode();
  }

  private void checkModels(Checks checks, ConfigNode file) throws InterruptedException {
    Models models;
    try {
      models = new Models(file);
    } catch (InvalidInputException e) {
      checks.fail("model", String.valueOf(e.getMessage()));
      return;
    }
    if (models.names().isEmpty()) {
      checks.warn("model", "the file has no models");
    }
    for (String name : models.names()) {
      output.status("Calling the model " + name);
      for (ModelCheck.Finding finding : models.check(name)) {
        String message = name + ": " + finding.message();
        switch (finding.level()) {
          case OK -> checks.pass("model", message);
          case WARNING -> checks.warn("model", message);
          case FAILED -> checks.fail("model", message);
        }
      }
    }
  }

  private static String java() {
    Runtime runtime = Runtime.getRuntime();
    return "%s, %s, at most %.1f GiB of heap"
        .formatted(
            Runtime.version(),
            Words.count(runtime.availableProcessors(), "core"),
            (double) runtime.maxMemory() / GIB);
  }

  private static String disk() throws IOException {
    long free = Files.getFileStore(Path.of(".")).getUsableSpace();
    String found = "%.1f GiB free here".formatted((double) free / GIB);
    if (free < GIB) {
      throw CliException.failed(found + ", and a broker or a store stops when its disk is full");
    }
    return found;
  }

  private String readProject(Path file) {
    ConfigNode read = ConfigFile.read(file);
    project = read;
    options.cluster().fillFrom(ClusterConfig.read(read));
    if (!read.get("agents").isPresent()) {
      return file + " has no agents";
    }
    try (WorkerSettings worker = WorkerSettings.of(read)) {
      return file + " offers " + String.join(", ", worker.agents());
    }
  }

  private static boolean checkStack(Checks checks, Api api) {
    if (!checks.run("gateway", () -> "serves " + api.get("stack").path("namespace").asText())) {
      return false;
    }
    if (checks.run("scheduler", () -> scheduler(api))
        && api.get("overview").path("workers").isEmpty()) {
      checks.warn("workers", "none has joined, so nothing runs");
    }
    checks.run("journal", () -> answers(api, "journals/muster-doctor"));
    checks.run("ledger", () -> answers(api, "ledgers?limit=1"));
    checks.run("memory", () -> answers(api, "memory/records?limit=1"));
    return true;
  }

  private static String scheduler(Api api) {
    JsonNode overview = api.get("overview");
    return Words.count(overview.at("/limits/slots").asInt(), "slot")
        + ", "
        + Words.count(overview.path("workers").size(), "worker");
  }

  private static String answers(Api api, String path) {
    var unused = api.find(path);
    return "answers";
  }

  private String connect(Stack stack) throws InterruptedException {
    Connection found =
        stack.isServerNamed()
            ? stack.connection()
            : options.cluster().connection(ClusterOptions.Address.UNKNOWN);
    connection = found;
    try (Admin admin = found.admin()) {
      int brokers = admin.describeCluster().nodes().get().size();
      return Words.count(brokers, "broker") + " at " + found.bootstrapServers();
    } catch (ExecutionException e) {
      throw CliException.failed(
          e.getCause() instanceof TimeoutException
              ? found.bootstrapServers() + " does not answer; check it, and security.protocol"
              : found.bootstrapServers() + ": " + e.getMessage());
    }
  }

  private static void checkCluster(Checks checks, Connection connection) {
    var setup = new TopicSetup(connection);
    if (checks.run("topics", () -> topics(setup, connection.namespace()))) {
      setup.risks().forEach(risk -> checks.warn("topics", risk));
    }
    checks.run(
        "registry",
        () -> {
          setup.prepareSubjects();
          return connection.registry().url() + " has all " + Topic.all().size() + " schemas";
        });
  }

  private static String topics(TopicSetup setup, Namespace namespace) {
    List<String> problems = setup.problems();
    if (!problems.isEmpty()) {
      throw CliException.failed(String.join("\n  ", problems));
    }
    return "those of " + namespace + " are as they must be";
  }

  /** The probe is always the same, so it leaves one small artifact however often it runs. */
  private String artifacts(ConfigNode file) throws IOException {
    String name = options.cluster().namespace();
    var named = ArtifactsSection.open(file, name == null ? Namespace.DEFAULT : new Namespace(name));
    if (named.isEmpty()) {
      return "kept in the gateway's data folder";
    }
    try (BlobStore store = named.get()) {
      String hash = Hashes.sha256(PROBE);
      Path spooled = Files.createTempFile(store.spoolFolder(), "doctor", "");
      try {
        store.put(hash, Files.writeString(spooled, PROBE));
      } finally {
        Files.deleteIfExists(spooled);
      }
      var content = store.open(hash).orElseThrow(() -> new IOException("the probe was not kept"));
      try (InputStream bytes = content.bytes()) {
        if (!Arrays.equals(bytes.readAllBytes(), PROBE.getBytes(UTF_8))) {
          throw new IOException("the probe came back changed");
        }
      }
      return "a probe was written and read back";
    }
  }
}
