package dev.muster.system;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/**
 * A stack with one model task, {@code t}, that parks for an approval at each call of {@code pay}.
 */
final class ApprovedCalls implements AutoCloseable {
  final Cluster cluster;
  private final ScriptedServer model;
  private final BlockingQueue<Long> askedAt = new LinkedBlockingQueue<>();
  private final AtomicInteger asked = new AtomicInteger();

  /** The script gives the model's turns, from 1. Each payment adds a line to the file paid. */
  ApprovedCalls(Path folder, IntFunction<Turn> script) {
    model =
        new ScriptedServer(
            Provider.OPENAI,
            request -> {
              askedAt.add(System.nanoTime());
              return script.apply(asked.incrementAndGet());
            });
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        models: {default: %s}
        tools:
          pay: {description: Pay., command: [sh, -c, "echo >>paid"], input: {type: object}}
        agents:
          payer: {kind: model, tools: [pay], budget: {steps: 10000}}
        """
            .formatted(model.config().put("context_tokens", 8192)));
    cluster = Cluster.start(folder, ScriptedServer.ENVIRONMENT);
    cluster.publish(
        List.of(TaskRequest.newBuilder().setTaskId("t").setAgent("payer").setGoal("Pay.").build()));
  }

  static Turn pay(int invoice) {
    return Turn.call("pay", "{'invoice':" + invoice + "}");
  }

  /** Approves the call that the task has parked for, and times its wake-up until the next turn. */
  Duration approve() throws InterruptedException {
    Patience.until("a call waits", () -> cluster.get("approvals").findValue("id") != null);
    Patience.until(
        "the task is parked",
        () -> cluster.get("tasks/t").findPath("phase").asText().equals("WAITING"));
    JsonNode approval = cluster.get("approvals").findValue("id");
    askedAt.clear();
    long start = System.nanoTime();
    cluster.muster("approve", approval.asText()).expectExit(0);
    return Duration.ofNanos(requireNonNull(askedAt.poll(2, MINUTES)) - start);
  }

  @Override
  public void close() {
    cluster.close();
    model.close();
  }
}
