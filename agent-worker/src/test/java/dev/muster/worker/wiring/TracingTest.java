package dev.muster.worker.wiring;

import static io.opentelemetry.api.common.AttributeKey.longKey;
import static io.opentelemetry.api.common.AttributeKey.stringKey;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.sun.net.httpserver.HttpServer;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Outcome;
import dev.muster.api.Prompt;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.api.Tools;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.models.HttpModel;
import dev.muster.models.ModelConfig;
import dev.muster.models.Models;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.runtime.trace.Traced;
import dev.muster.runtime.trace.Tracing;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TracingTest {
  private static final String TRACE = "ab".repeat(16);
  private static final String CALLER = "cd".repeat(8);
  private static final String TRACEPARENT = "00-" + TRACE + "-" + CALLER + "-01";
  private static final JsonNode NONE = PlainJson.parse("{}");

  private final List<String> seenByTools = new CopyOnWriteArrayList<>();
  private final InMemorySpanExporter spans = InMemorySpanExporter.create();
  private final Tracing recording =
      new Tracing(
          OpenTelemetrySdk.builder()
              .setTracerProvider(
                  SdkTracerProvider.builder()
                      .addSpanProcessor(SimpleSpanProcessor.create(spans))
                      .build())
              .build());

  private final Agent lead =
      context -> {
        context.tools().callAll(List.of(call("works"), call("breaks")));
        context.children().spawn(List.of(request("")));
        context.children().awaitAll();
        return Outcome.succeeded("done", NONE);
      };

  @Test
  void requestsTraceGoesOnThroughParallelToolCallsAndToChildren() {
    LocalRun run = run(recording, TRACEPARENT, lead);

    run.attempt();

    SpanData agent = span("invoke_agent a");
    SpanData tool = span("execute_tool works");
    assertThat(spans.getFinishedSpanItems()).map(SpanData::getTraceId).containsOnly(TRACE);
    assertThat(agent.getParentSpanId()).isEqualTo(CALLER);
    assertThat(tool.getParentSpanId()).isEqualTo(agent.getSpanId());
    assertThat(seenByTools).contains("00-" + TRACE + "-" + tool.getSpanId() + "-01");
    assertThat(span("execute_tool breaks").getStatus().getStatusCode()).isEqualTo(StatusCode.ERROR);
    assertThat(childTraceparent(run)).contains(agent.getSpanId());
  }

  @Test
  void replayedStepsLeaveNoSecondSpan() {
    LocalRun run = run(recording, TRACEPARENT, lead);
    run.attempt();
    spans.reset();

    run.attempt();

    assertThat(spans.getFinishedSpanItems()).map(SpanData::getName).containsOnly("invoke_agent a");
  }

  @Test
  void modelCallCarriesItsUsageAndNoContent() {
    try (var server = ScriptedServer.playing(Provider.ANTHROPIC, Turn.say("private answer"))) {
      var model = new HttpModel(config(server), ScriptedServer.ENVIRONMENT);
      var prompt = new Prompt("private rules", List.of(), List.of(new Prompt.User("private")), 99);
      Agent asker = context -> Outcome.succeeded(model.complete(prompt).text(), NONE);

      run(recording, TRACEPARENT, asker).attempt();
    }

    SpanData chat = spans.getFinishedSpanItems().getFirst();
    assertThat(chat.getName()).startsWith("chat ");
    assertThat(chat.getAttributes().get(stringKey("gen_ai.provider.name"))).isEqualTo("anthropic");
    assertThat(chat.getAttributes().get(longKey("gen_ai.usage.output_tokens"))).isPositive();
    assertThat(spans.getFinishedSpanItems().toString()).doesNotContain("private");
  }

  @Test
  void withoutACollectorNothingIsRecordedButTheContextStillPasses() {
    Tracing off = Tracing.from(Map.of("OTEL_SERVICE_NAME", "mine"));
    LocalRun run = run(off, TRACEPARENT, lead);

    run.attempt();

    assertThat(off).isSameAs(Tracing.OFF);
    assertThat(seenByTools).containsOnly(TRACEPARENT);
    assertThat(childTraceparent(run)).isEqualTo(TRACEPARENT);
  }

  @Test
  void collectorGetsAllAttemptsOfAnUntracedRequestAsOneTrace() throws IOException {
    var received = new StringBuffer();
    var collector =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    collector.createContext(
        "/v1/traces",
        exchange -> {
          received.append(new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1));
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    collector.start();
    String url = "http://127.0.0.1:" + collector.getAddress().getPort();
    List<String> traces = new CopyOnWriteArrayList<>();
    try (Tracing tracing = Tracing.from(Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", url))) {
      Agent noting =
          context -> {
            traces.add(String.valueOf(Traced.traceparent()).substring(3, 35));
            return lead.run(context);
          };
      LocalRun run = run(tracing, null, noting);
      run.attempt();
      run.attempt();
    } finally {
      collector.stop(0);
    }

    assertThat(traces).hasSize(2).containsOnly(traces.getFirst());
    assertThat(received).contains("muster-worker", "invoke_agent a", "execute_tool works");
  }

  @Test
  void wrongVariableIsAnError() {
    assertThatThrownBy(() -> Tracing.from(Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", "collector")))
        .hasMessageContaining("an OTEL_ variable is wrong");
  }

  private LocalRun run(Tracing tracing, @Nullable String traceparent, Agent agent) {
    Dispatch dispatch = LocalRun.dispatch(request("t"));
    dispatch.setTraceparent(traceparent);
    List<Tool> tools = List.of(tool("works"), tool("breaks"));
    var definition = new AgentDefinition("a", agent, tools, List.of(), List.of("a"), null);
    var workspace = Workspace.unnamed(Path.of("."));
    var resources =
        new WorkerResources(Map.of("a", definition), new MemoryArtifacts(), workspace, tracing);
    return new LocalRun(dispatch, resources, new LocalBackend());
  }

  private Tool tool(String name) {
    return new Tool() {
      @Override
      public ToolSpec spec() {
        return ToolSpec.builder(name, "Notes its trace context.").effect(Effect.NONE).build();
      }

      @Override
      public ToolResult call(ToolCall call) {
        seenByTools.add(String.valueOf(Traced.asVariables().get("TRACEPARENT")));
        return name.equals("works")
            ? ToolResult.of("fine", TextNode.valueOf("fine"))
            : ToolResult.failure(ErrorClass.SEMANTIC, "broken", "It broke.");
      }
    };
  }

  private SpanData span(String name) {
    return spans.getFinishedSpanItems().stream()
        .filter(span -> span.getName().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static String childTraceparent(LocalRun run) {
    return String.valueOf(
        run.backend().spawns().getFirst().getChildren().getFirst().getTraceparent());
  }

  private static Tools.Request call(String tool) {
    return new Tools.Request(tool, NONE);
  }

  private static TaskRequest request(String id) {
    return TaskRequest.newBuilder().setTaskId(id).setRunId("r").setAgent("a").setGoal("g").build();
  }

  private static ModelConfig config(ScriptedServer server) {
    byte[] file = ("{version: 1, models: {m: " + server.config() + "}}").getBytes(UTF_8);
    ConfigNode root = ConfigFile.parse(file, Path.of("muster.yaml"), Map.of());
    return new Models(root).find("m", root);
  }
}
