package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program times its calls to an instant model, in turns directly and through its worker. */
class ModelEndpointBenchmark {
  private static final String PROGRAM =
      """
      import http.client, json, os, statistics, sys, time, urllib.parse

      def caller(address, key):
          server = http.client.HTTPConnection(urllib.parse.urlparse(address).netloc)
          def call(n):
              body = json.dumps({"messages": [{"role": "user", "content": f"{n} " + "word " * 1500}]})
              start = time.perf_counter()
              server.request("POST", "/v1/chat/completions", body.encode(), {"Authorization": "Bearer " + key})
              assert b"Fine" in server.getresponse().read()
              return 1000 * (time.perf_counter() - start)
          return call

      direct = caller(sys.argv[1], sys.argv[2])
      served = caller(os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"])
      for name in ("The first 500 calls", "The next 500", "The next 500"):
          added = sorted(served(n) - direct(n) for n in range(500))
          print(f"{name}: p50 {statistics.median(added):.1f} ms more, p99 {added[494]:.1f} ms")
      """;

  @Test
  void whatTheEndpointAddsToACall(@TempDir Path folder) {
    try (var model = ScriptedServer.playing(Provider.OPENAI, Turn.say("Fine."))) {
      Folders.write(folder.resolve("timer.py"), PROGRAM);
      Folders.write(
          folder.resolve("muster.yaml"),
          """
          models: {default: %s}
          agents:
            timer: {kind: command, command: [python3, timer.py, "%s", %s], models: [default], effect: none, budget: {steps: 2000}}
          """
              .formatted(model.config(), model.url(), ScriptedServer.KEY));
      try (Cluster cluster = Cluster.start(folder, ScriptedServer.ENVIRONMENT)) {
        cluster.publish(
            List.of(
                TaskRequest.newBuilder()
                    .setTaskId("t")
                    .setAgent("timer")
                    .setGoal("Time.")
                    .build()));
        // Asking the stack meanwhile would take processor time from what is being timed.
        Patience.until("all calls are made", () -> model.requests().size() == 3000);
        Report report = cluster.awaitReports("t", 1).getFirst();
        assertThat(report.getStatus()).as(report.getSummary()).isEqualTo(Status.SUCCEEDED);
        System.out.println(report.getOutput().replace("\\n", "\n"));
      }
    }
  }
}
