package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One worker process with 1 GB of heap holds 2,000 model agents that all wait for their model. */
class WaitingAgentsBenchmark {
  private static final int AGENTS = 2_000;
  private static final String REPLY =
      """
      {"id":"1","model":"slow","choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Done."}}],
       "usage":{"prompt_tokens":2000,"completion_tokens":2,"total_tokens":2002}}""";

  private final CountDownLatch waiting = new CountDownLatch(AGENTS);
  private final CompletableFuture<String> reply = new CompletableFuture<>();

  @Test
  void twoThousandAgentsWaitInOneGigabyte(@TempDir Path folder) throws Exception {
    HttpServer model =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), AGENTS);
    model.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    model.createContext("/", this::answer);
    model.start();
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        limits: {slots: %d}
        models:
          default: {provider: openai, name: slow, base_url: "http://127.0.0.1:%d/v1", timeout: 10m}
        agents:
          waiter: {kind: model, model: default, instructions: Answer., tools: [read_file, search_files]}
        """
            .formatted(AGENTS, model.getAddress().getPort()));
    try (Cluster cluster = Cluster.start(folder, "--config", "muster.yaml", "--no-worker")) {
      MusterProcess worker = cluster.addWorker();
      double idle = worker.liveHeapMegabytes();
      cluster.publish(
          IntStream.range(0, AGENTS).mapToObj(WaitingAgentsBenchmark::request).toList());
      Patience.until("every agent waits for the model", () -> waiting.getCount() == 0);

      double held = worker.liveHeapMegabytes();
      reply.complete(REPLY);

      assertThat(cluster.awaitReports("wait", AGENTS))
          .hasSize(AGENTS)
          .allMatch(report -> report.getStatus() == Status.SUCCEEDED && report.getAttempt() == 1);
      System.out.printf(
          Locale.ROOT,
          "%d waiting agents: %.0f MB of live heap, %.0f MB idle, %.0f KB each%n",
          AGENTS,
          held,
          idle,
          (held - idle) * 1024 / AGENTS);
    } finally {
      reply.complete(REPLY);
      model.stop(0);
    }
  }

  /** Each has a goal of its own, of about 8 KB. */
  private static TaskRequest request(int number) {
    String goal = ("Consider case " + number + " with care. ").repeat(280);
    return TaskRequest.newBuilder()
        .setTaskId("wait-" + number)
        .setRunId("wait")
        .setAgent("waiter")
        .setGoal(goal)
        .build();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
      waiting.countDown();
      byte[] body = reply.join().getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
