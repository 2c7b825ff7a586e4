package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples of other frameworks, on the real packages, through a kill -9 of their workers. */
@Tag("cluster")
class FrameworksIT {
  private static final Path EXAMPLES = MusterProcess.CHECKOUT.resolve("examples/frameworks");
  private static final Path PYTHON = MusterProcess.CHECKOUT.resolve("python/.venv/bin/python");
  private static final String ARGUMENTS =
      "'name':'find_order','arguments':'{\\'order_number\\':%d}'";
  private static final String CHAT =
      "{'id':'c','object':'chat.completion','created':1,'model':'m','choices':[{'index':0,"
          + "'finish_reason':'stop','message':{'role':'assistant',%s}}],"
          + "'usage':{'prompt_tokens':100,'completion_tokens':10,'total_tokens':110}}";
  private static final String RESPONSE =
      "{'id':'r','object':'response','created_at':1,'model':'m','status':'completed',"
          + "'output':[%s],"
          + "'usage':{'input_tokens':100,'output_tokens':10,'total_tokens':110,"
          + "'input_tokens_details':{'cached_tokens':0},'output_tokens_details':{'reasoning_tokens':0}}}";

  private final AtomicBoolean killed = new AtomicBoolean();

  private final class Example implements AutoCloseable {
    final String name;
    final ScriptedServer model;
    private MusterProcess worker;

    Example(String name, Provider provider) {
      this.name = name;
      this.model = new ScriptedServer(provider, FrameworksIT.this::answer);
    }

    void startWorker(Path folder, Cluster cluster) {
      worker =
          MusterProcess.start(
              folder,
              Map.of(
                  "PYTHON", PYTHON.toString(),
                  "MODEL_URL", model.url().toString(),
                  "MODEL_API_KEY", ScriptedServer.KEY),
              "worker",
              "--config",
              EXAMPLES.resolve(name + "/muster.yaml"),
              "--server",
              cluster.server());
    }

    List<Integer> turnsAsked() {
      return model.requests().stream().map(FrameworksIT::resultsIn).toList();
    }

    @Override
    public void close() {
      if (worker != null) {
        worker.close();
      }
      model.close();
    }
  }

  private static int resultsIn(JsonNode request) {
    return request.toString().split("in transit", -1).length - 1;
  }

  /** Two calls of the tool, and then the answer, which does not come before the kill. */
  private Turn answer(JsonNode request) {
    int turn = resultsIn(request);
    if (turn == 2 && !killed.get()) {
      return Turn.Fault.STALL;
    }
    String call = ARGUMENTS.formatted(1041 + 2 * turn);
    if (request.has("messages")) {
      return Turn.raw(
          200,
          CHAT.formatted(
              turn == 2
                  ? "'content':'On Thursday.'"
                  : "'content':null,'tool_calls':[{'id':'t%d','type':'function','function':{%s}}]"
                      .formatted(turn, call)));
    }
    return Turn.raw(
        200,
        RESPONSE.formatted(
            turn == 2
                ? "{'id':'m','type':'message','role':'assistant','status':'completed',"
                    + "'content':[{'type':'output_text','text':'On Thursday.','annotations':[]}]}"
                : "{'type':'function_call','call_id':'t%d',%s}".formatted(turn, call)));
  }

  @Test
  void eachGoesOnAndNoAnsweredCallIsMadeAgain(@TempDir Path folder) {
    assumeTrue(Files.exists(PYTHON), "This needs python/make-venv to have run.");
    Folders.write(folder.resolve("muster.yaml"), "version: 1\n");
    try (Cluster cluster = Cluster.start(folder, "--no-worker");
        var agents = new Example("openai-agents", Provider.OPENAI_RESPONSES);
        var pydantic = new Example("pydantic-ai", Provider.OPENAI);
        var langgraph = new Example("langgraph", Provider.OPENAI)) {
      List<Example> examples = List.of(agents, pydantic, langgraph);
      for (Example example : examples) {
        example.startWorker(folder, cluster);
        example.worker.awaitOutput("is ready");
        Folders.write(
            folder.resolve("task.yaml"),
            Folders.read(EXAMPLES.resolve(example.name + "/task.yaml"))
                + "task_id: "
                + example.name);
        cluster.muster("submit", folder.resolve("task.yaml")).expectExit(0);
      }
      for (Example example : examples) {
        Patience.until(
            example.name + " asks for its answer",
            () -> example.turnsAsked().contains(2) || !cluster.reports(example.name).isEmpty());
        assertThat(cluster.reports(example.name)).isEmpty();
        example.worker.kill();
      }
      killed.set(true);
      examples.forEach(example -> example.startWorker(folder, cluster));

      for (Example example : examples) {
        Report report = cluster.awaitReports(example.name, 1).getFirst();
        assertThat(report.getStatus()).as("%s", report).isEqualTo(Status.SUCCEEDED);
        assertThat(report.getOutput()).contains("On Thursday.");
        assertThat(report.getUsage().getCostMicros()).isBetween(3 * 450L, 1_000_000L);
        assertThat(example.turnsAsked()).as(example.name).containsExactly(0, 1, 2, 2);
        assertThat(cluster.muster("trace", example.name).expectExit(0).out())
            .contains("When will my order", "find_order", "says On Thursday.");
      }
    }
  }
}
