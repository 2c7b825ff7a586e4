package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Times a model agent on a whole stack, from the model's side: all that passes between one reply
 * and the next request is Muster's. That is two journalled steps, a model call and a tool call, and
 * the journal is durable before the next request leaves.
 */
class KernelStepBenchmark {
  private static final int ROUNDS = 200;
  private static final int WARM_UP_TASKS = 10;
  private static final int TASKS = 5;
  private static final String REPLY =
      """
      {"choices":[{"finish_reason":"stop","message":%s}],"usage":{"prompt_tokens":2000,"completion_tokens":20}}""";
  private static final String ANSWER = "{\"role\":\"assistant\",\"content\":\"Done.\"}";
  private static final String CALL =
      """
      {"role":"assistant","tool_calls":[{"id":"c%1$d","type":"function",
       "function":{"name":"read_file","arguments":"{\\"path\\":\\"%1$d.txt\\"}"}}]}""";

  static {
    // Without this each reply waits 40 ms for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final List<Long> roundNanos = new CopyOnWriteArrayList<>();
  private final Semaphore finished = new Semaphore(0);
  private int round;
  private long repliedAt;

  @Test
  void aStepWithoutAPermit(@TempDir Path folder) throws IOException {
    HttpServer model =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    model.createContext("/", this::answer);
    model.start();
    IntStream.rangeClosed(1, ROUNDS)
        .forEach(n -> Folders.write(folder.resolve(n + ".txt"), ("Page " + n + ". ").repeat(20)));
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        models:
          default: {provider: openai, name: instant, base_url: "http://127.0.0.1:%d/v1"}
        agents:
          reader: {kind: model, instructions: Read., tools: [read_file], budget: {steps: %d}}
        """
            .formatted(model.getAddress().getPort(), 2 * ROUNDS));
    try (Cluster cluster = Cluster.start(folder)) {
      IntStream.range(0, WARM_UP_TASKS).forEach(n -> read(cluster, "warm-" + n));
      print("While warming up");
      IntStream.range(0, TASKS).forEach(n -> read(cluster, "timed-" + n));
      print("Warm");
    } finally {
      model.stop(0);
    }
  }

  private void read(Cluster cluster, String id) {
    cluster.publish(
        List.of(
            TaskRequest.newBuilder().setTaskId(id).setAgent("reader").setGoal("Read.").build()));
    // Asking the stack meanwhile would take processor time from what is being timed.
    Patience.until("the last reply is out", finished::tryAcquire);
    Report report = cluster.awaitReports(id, 1).getFirst();
    assertThat(report.getStatus()).as(report.getSummary()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getUsage().getToolCalls()).isEqualTo(ROUNDS);
  }

  private void print(String title) {
    double[] steps = roundNanos.stream().mapToDouble(nanos -> nanos / 2e6).sorted().toArray();
    roundNanos.clear();
    System.out.printf(
        Locale.ROOT,
        "%s, %d steps: mean %.2f ms, p50 %.2f ms, p99 %.2f ms%n",
        title,
        2 * steps.length,
        Arrays.stream(steps).average().orElseThrow(),
        steps[steps.length / 2],
        steps[steps.length * 99 / 100]);
  }

  /** The server has one thread, and the tasks run one after another. */
  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
      if (round > 0) {
        roundNanos.add(System.nanoTime() - repliedAt);
      }
      round = (round + 1) % (ROUNDS + 1);
      byte[] body = REPLY.formatted(round == 0 ? ANSWER : CALL.formatted(round)).getBytes(UTF_8);
      repliedAt = System.nanoTime();
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      finished.release(round == 0 ? 1 : 0);
    }
  }
}
