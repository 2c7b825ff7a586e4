package dev.muster.worker.wiring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.api.Agent;
import dev.muster.api.Tool;
import dev.muster.config.ConfigFile;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Lane;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.admission.Writing;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerSettingsTest {
  private static final String CLEAN =
      """
      version: 1
      limits: {slots: 3, per_agent: {default: 2}}
      lanes:
        llm: {concurrency: 2, rate: 5/s, tokens: 200000/m}
      agents:
        größe:
          kind: command
          command: [echo, 007, no]
          budget: {tokens: 5, hard_timeout: 2m}
      """;

  @TempDir Path folder;

  private WorkerSettings load(byte[] content) {
    return WorkerSettings.of(
        ConfigFile.parse(
            content, folder.resolve("muster.yaml"), Map.of("SLOTS", "5", "TRICK", "a\nb: ${c}")));
  }

  private WorkerSettings load(String text) {
    return load(text.getBytes(UTF_8));
  }

  private static Report run(WorkerSettings settings, String agent) {
    TaskRequest request =
        TaskRequest.newBuilder().setTaskId("t").setAgent(agent).setGoal("g").build();
    return new LocalRun(
            LocalRun.dispatch(request),
            settings.resources(new MemoryArtifacts()),
            new LocalBackend())
        .report();
  }

  @Test
  void aVariableCanGiveOneTextIfItIsSetAndAnotherIfNot() {
    String word = "${SLOTS:+a}${UNSET:+b}${SLOTS:-c}${UNSET:-d:+e} $${SLOTS:+f}";
    try (var settings = load("agents: {a: {kind: command, command: [printf, '" + word + "']}}")) {
      assertThat(run(settings, "a").getOutput()).isEqualTo("\"a5d:+e ${SLOTS:+f}\"");
    }
  }

  @Test
  void readsLimitsLanesAndAgents() {
    try (WorkerSettings settings = load(CLEAN)) {
      Limits limits = settings.configure().getLimits();

      assertThat(limits)
          .extracting(Limits::getSlots, Limits::getDepth, Limits::getPerAgent)
          .containsExactly(3, 3, Map.of("default", 2));
      assertThat(limits.getLanes())
          .containsEntry(
              "llm", new Lane(2, new Rate(5L, 1_000L), new Rate(200_000L, 60_000L), null));
      assertThat(settings.offer().getAgents())
          .contains(
              new AgentOffer(
                  "größe", Budget.newBuilder().setTokens(5L).setHardTimeout("2m").build()));
      assertThat(run(settings, "größe").getOutput()).isEqualTo("\"007 no\"");
      assertThat(folder).as("with no local effect, nothing is written").isEmptyDirectory();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void fileAsWindowsSavesItReadsTheSame(String charset) {
    try (WorkerSettings clean = load(CLEAN);
        WorkerSettings saved =
            load(
                ("\uFEFF" + CLEAN.replace("\n", "  \r\n") + "\r\n\r\n")
                    .getBytes(Charset.forName(charset)))) {
      assertThat(saved.offer()).isEqualTo(clean.offer());
      assertThat(saved.configure()).isEqualTo(clean.configure());
    }
  }

  @Test
  void aCostCapIsDollarsInASpanAndNeedsItsModelsPrice() {
    try (WorkerSettings settings = load("lanes: {llm: {cost_usd: 0.25/12h}}")) {
      assertThat(settings.configure().getLimits().getLanes().get("llm").getCostMicros())
          .isEqualTo(new Rate(250_000L, 43_200_000L));
    }
    for (String bad : List.of("50", "0/1d", "-1/d", "0.0000001/d", "5/0s")) {
      assertThatThrownBy(() -> load("lanes: {llm: {cost_usd: " + bad + "}}"))
          .hasMessageContainingAll("lanes.llm.cost_usd", "such as 50/1d");
    }
    assertThatThrownBy(() -> load("lanes: {llm: {rate: 1.5/s}}")).hasMessageContaining("whole");
    String unpriced =
        """
        lanes: {llm: {cost_usd: 50/1d}}
        models: {default: {provider: openai, name: m, base_url: "http://127.0.0.1:1", lane: llm}}
        agents: {a: {kind: model}}
        """;
    assertThatThrownBy(() -> load(unpriced))
        .hasMessageContainingAll("models.default.lane", "price");
  }

  @Test
  void onlyModelAgentsHaveDefaultSteps() {
    String yaml =
        """
        models: {default: {provider: openai, name: m, base_url: "http://127.0.0.1:1"}}
        agents: {script: {kind: command, command: [date]}, thinker: {kind: model}}
        """;
    try (WorkerSettings settings = load(yaml)) {
      assertThat(settings.offer().getDefaultSteps()).isEqualTo(Map.of("thinker", 100L));
      assertThat(settings.offer().getStrictCaps()).isTrue();
    }
  }

  @Test
  void onlyAgentsThatAreDeclaredToWriteTakeTurns() {
    String yaml =
        """
        models: {default: {provider: openai, name: m, base_url: "http://127.0.0.1:1"}}
        agents:
          script: {kind: command, command: [date]}
          builder: {kind: command, command: [date], effect: local}
          lead: {kind: model, tools: [run_command], delegates: [coder], grants: [edit_file]}
          coder: {kind: model, tools: [read_file, edit_file]}
          watched: {kind: model, tools: [run_command], checks: [{syntax: true}]}
        """;
    try (WorkerSettings settings = load(yaml)) {
      assertThat(settings.offer().getWriters())
          .isEqualTo(
              Map.of(
                  "builder", new Writing(true, List.of()),
                  "coder", new Writing(false, List.of("edit_file")),
                  "watched", new Writing(true, List.of())));
    }
  }

  @Test
  void fileInAnotherEncodingIsNotMisread() {
    assertThatThrownBy(() -> load(CLEAN.getBytes(Charset.forName("windows-1252"))))
        .hasMessageContaining("save it as UTF-8");
  }

  @Test
  void variablesFillValuesAndCannotChangeTheStructure() {
    String yaml =
        """
        limits:
          slots: ${SLOTS}
        agents:
          a:
            kind: command
            command: [printf, "%s", "${TRICK} $${KEPT}"]
            budget:
              steps: ${SLOTS}
        """;
    try (WorkerSettings settings = load(yaml)) {
      assertThat(settings.configure().getLimits().getSlots()).isEqualTo(5);
      assertThat(settings.offer().getAgents())
          .contains(new AgentOffer("a", Budget.newBuilder().setSteps(5L).build()));
      assertThat(run(settings, "a").getOutput()).isEqualTo("\"a\\nb: ${c} ${KEPT}\"");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          agnets: {}                                               | unknown key 'agnets'; did you mean 'agents'?
          Agents: {}                                               | did you mean 'agents'?
          version: 2                                               | version: this release reads version 1
          limits: {slots: 0}                                       | limits.slots: must be at least 1
          limits: {slots: 1.5}                                     | limits.slots: expected a whole number
          limits: {slots: 99999999999}                             | limits.slots:
          limits: {slots: 1, slots: 2}                             | line 1: the key 'slots' appears twice
          limits: {slots: "${NOPE}"}                               | the environment variable NOPE is not set
          limits: [1]                                              | limits: expected a mapping
          lanes: {a: {rate: 5}}                                    | lanes.a.rate: expected a whole number above zero
          lanes: {a: {rate: 0/s}}                                  | lanes.a.rate:
          worker: {capacity: 100000}                               | worker.capacity: must be at most
          worker: {drain_timeout: 30}                              | worker.drain_timeout: '30' is not a duration
          kafka: {properties_file: none}                           | kafka.properties_file: there is no file
          plugins: [none.jar]                                      | plugins[0]: there is no file
          agents: {a: {command: [ls]}}                             | agents.a.kind: a value is required
          agents: {a: {knid: command}}                             | did you mean 'kind'?
          agents: {a: {kind: comand}}                              | did you mean 'command'?
          agents: {a: {kind: command, comand: [ls]}}               | agents.a: unknown key 'comand'; did you mean 'command'?
          agents: {a: {kind: command, command: [ls], bugdet: {}}}  | did you mean 'budget'?
          agents: {a: {kind: command, command: ls}}                | agents.a.command: expected a program and its arguments
          agents: {a: {kind: command, command: [./no.sh]}}         | agents.a.command: there is no file
          agents: {a: {kind: command, command: [ls], effect: nne}} | did you mean 'none'?
          agents: {a: {kind: command, command: [ls], delegates: [a]}} | only with protocol: jsonl
          agents: {a: {kind: command, command: [ls], models: [m]}} | has no models section
          agents: {a: {kind: command, command: [ls], tools: [red_file]}}  | did you mean 'read_file'?
          agents: {a: {kind: command, command: [ls], secrets: [NOPE]}}    | NOPE is not set
          agents: {a: {kind: command, command: [ls], budget: {tokns: 1}}} | did you mean 'tokens'?
          agents: {a: {kind: command, command: [ls], budget: {soft_timeout: 2m, hard_timeout: 1m}}} | could never take effect
          agents: {a: {kind: java, class: no.Such}}                | agents.a.class: unknown class 'no.Such'
          agents: {muster.mine: {kind: command, command: [ls]}}    | does not start with 'muster.'
          {lanes: {llm: {}}, agents: {a: {kind: command, command: [ls], lane: lln}}} | did you mean 'llm'?
          ``                                                       | the file is empty
          just words                                               | expected a mapping
          """)
  void faultIsNamed(String yaml, String message) {
    assertThatThrownBy(() -> load(yaml))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("muster.yaml", message);
  }

  @Test
  void javaAgentAndToolLoadFromAJar() throws IOException {
    Path source =
        Files.writeString(
            folder.resolve("Greeter.java"),
            """
            import dev.muster.api.*;
            public class Greeter implements Agent, Tool {
              public Outcome run(TaskContext task) {
                var result = task.tools().call("greet", dev.muster.schemas.json.PlainJson.parse("{}"));
                return Outcome.succeeded(result.summary(), result.output());
              }
              public ToolSpec spec() { return ToolSpec.builder("greet", "Greets.").effect(Effect.NONE).build(); }
              public ToolResult call(ToolCall call) { return ToolResult.of("hello", call.arguments()); }
            }
            """);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", source.toString()))
        .isZero();
    try (var jar = new JarOutputStream(Files.newOutputStream(folder.resolve("greeter.jar")))) {
      jar.putNextEntry(new JarEntry("Greeter.class"));
      Files.copy(folder.resolve("Greeter.class"), jar);
      for (Class<?> service : List.of(Agent.class, Tool.class)) {
        jar.putNextEntry(new JarEntry("META-INF/services/" + service.getName()));
        jar.write("Greeter\n".getBytes(UTF_8));
      }
    }

    try (WorkerSettings settings =
        load(
            "{plugins: [greeter.jar], agents: {a: {kind: java, class: Greeter, effect: local, tools: [greet]}}}")) {
      assertThat(settings.offer().getWriters()).containsOnlyKeys("a");
      assertThat(run(settings, "a").getSummary()).isEqualTo("hello");
    }
  }
}
