package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import dev.muster.api.Agent;
import dev.muster.api.Meter;
import dev.muster.api.TaskContext;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class StepMatchTest {
  static Stream<BiConsumer<TaskContext, JsonNode>> calls() {
    return Stream.of(
        (context, input) -> context.step("price", input, step -> input),
        (context, input) -> context.record("price", input, step -> input),
        (context, input) -> context.metered("model", input, Meter.of(1, 0), step -> input),
        (context, input) ->
            context
                .children()
                .spawn(
                    List.of(
                        TaskRequest.newBuilder()
                            .setTaskId("")
                            .setAgent("a")
                            .setGoal("g")
                            .setInput(input.toString())
                            .build())));
  }

  private static Object secondAttempt(
      BiConsumer<TaskContext, JsonNode> call, String then, String now) {
    Agent agent =
        context -> {
          call.accept(context, json(context.attempt() == 1 ? then : now));
          return done(context.ask("Go on?"));
        };
    var rig =
        new Rig(
            Rig.request().build(),
            Workspace.unnamed(Path.of(".")),
            AgentDefinition.of("a", agent).withDelegates("a"));
    rig.attempt(Wait.class);
    rig.backend.send("yes");
    return rig.attempt(Object.class);
  }

  @ParameterizedTest
  @MethodSource("calls")
  void otherInputNeverGetsTheRecordedResult(BiConsumer<TaskContext, JsonNode> call) {
    for (String now : List.of("{'sku':'b'}", "{'sku':'a','size':2}", "null")) {
      assertThat(secondAttempt(call, "{'sku':'a'}", now))
          .isInstanceOfSatisfying(
              Failure.class, failure -> assertThat(failure.getDetail()).contains("other input"));
    }
  }

  @ParameterizedTest
  @MethodSource("calls")
  void orderOfKeysIsNoDifference(BiConsumer<TaskContext, JsonNode> call) {
    assertThat(secondAttempt(call, "{'a':1,'b':2}", "{'b':2,'a':1}")).isInstanceOf(Report.class);
  }

  @Test
  void builtInAgentResumesThoughItDescribesItsStepsAnew() {
    BuiltInAgent agent =
        context -> {
          JsonNode hash = IntNode.valueOf(context.attempt());
          JsonNode reply = context.metered("model", hash, Meter.of(1, 0), step -> hash);
          context.ask("Go on?");
          return done(reply);
        };
    var rig = new Rig(agent);
    rig.attempt(Wait.class);
    rig.backend.send("yes");

    assertThat(rig.output()).isEqualTo("1");
  }

  @Test
  void sleepMayBeAskedForAnotherLength() {
    var rig =
        new Rig(
            context -> {
              context.sleep(Duration.ofHours(10 - context.attempt()));
              return done(1);
            });

    rig.attempt(Wait.class);
    assertThat(rig.attempt(Wait.class).getSleepMs()).isGreaterThan(Duration.ofHours(8).toMillis());
  }

  @Test
  void writeThatWasRecordedWithoutAHashStillMatches() {
    Job write =
        Job.free(
            StepKind.RECORD, "ledger.write", json("{'rows':2,'hash':'new'}"), step -> json("1"));

    assertThat(StepMatch.sameInput(write, () -> json("{'rows':2}"), false)).isTrue();
    assertThat(StepMatch.sameInput(write, () -> json("{'rows':2,'hash':'old'}"), false)).isFalse();
  }
}
