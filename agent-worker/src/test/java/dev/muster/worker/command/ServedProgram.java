package dev.muster.worker.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.config.ConfigFile;
import dev.muster.models.ScriptedServer;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.worker.catalog.Catalog;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A command agent with models and tools, whose program's requests the test makes. */
final class ServedProgram implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final String CONFIG =
      """
      models: {default: %s}
      tools:
        pay:
          description: Pay.
          command: [sh, -c, "cat >>paid; echo >>paid; echo receipt-$(grep -c . paid)"]
          input: {type: object}
          approval: {required: %s}
      agents:
        mine:
          kind: command
          command: [sh, -c, "rm -f end; mkfifo end; env >new; mv new env; read code <end; echo done; exit $code"]
          effect: %s
          models: [default]
          tools: [pay]
      """;

  final LocalRun run;
  private final Path folder;
  private final Catalog catalog;
  private Map<String, String> environment = Map.of();
  private CompletableFuture<EndAttempt> attempt = new CompletableFuture<>();

  ServedProgram(Path folder, JsonNode model, boolean approval, String effect) {
    this.folder = folder;
    byte[] yaml = CONFIG.formatted(model, approval, effect).getBytes(UTF_8);
    catalog =
        Catalog.open(
            ConfigFile.parse(yaml, folder.resolve("muster.yaml"), ScriptedServer.ENVIRONMENT));
    run =
        new LocalRun(
            LocalRun.dispatch(
                TaskRequest.newBuilder().setTaskId("t").setAgent("mine").setGoal("g").build()),
            new WorkerResources(catalog.agents(), new MemoryArtifacts(), Workspace.unnamed(folder)),
            new LocalBackend());
  }

  /** Starts an attempt, and gives its program's environment. */
  Map<String, String> start() throws IOException {
    Path file = folder.resolve("env");
    Files.deleteIfExists(file);
    attempt = CompletableFuture.supplyAsync(run::attempt, Thread::startVirtualThread);
    await()
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() -> Files.exists(file));
    environment =
        Files.readAllLines(file).stream()
            .map(line -> line.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    return environment;
  }

  EndAttempt exit(int code) throws IOException {
    Files.writeString(folder.resolve("end"), code + "\n");
    return ended();
  }

  EndAttempt ended() {
    return attempt.join();
  }

  void crashAndStartAgain() throws IOException {
    run.control().kill(Reason.WORKER_LOST, "gone");
    ended();
    start();
  }

  CompletableFuture<HttpResponse<String>> post(String path, String body) {
    return send(environment.get("OPENAI_BASE_URL") + path, environment.get("OPENAI_API_KEY"), body);
  }

  CompletableFuture<HttpResponse<String>> mcp(String method, String params) {
    return send(
        environment.get("MUSTER_MCP_URL"),
        "",
        "{'jsonrpc':'2.0','id':1,'method':'" + method + "','params':" + params + "}");
  }

  static CompletableFuture<HttpResponse<String>> send(String address, String key, String body) {
    return HTTP.sendAsync(
        HttpRequest.newBuilder(URI.create(address))
            .header("Authorization", "Bearer " + key)
            .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  static JsonNode json(CompletableFuture<HttpResponse<String>> reply) {
    return PlainJson.parse(reply.join().body());
  }

  @Override
  public void close() {
    run.control().kill(Reason.STOPPED, "The test has ended.");
    ended();
    catalog.close();
  }
}
