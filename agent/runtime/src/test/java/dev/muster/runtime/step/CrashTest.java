package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static dev.muster.runtime.step.Rig.ok;
import static dev.muster.runtime.step.Rig.spec;
import static dev.muster.runtime.step.Rig.tool;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Effect;
import dev.muster.api.Meter;
import dev.muster.api.Outcome;
import dev.muster.api.Step;
import dev.muster.api.TaskContext;
import dev.muster.api.Tool;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Kills an attempt at every point at which something becomes durable, and lets another finish. */
class CrashTest {
  private static final long WORST_CASE = 100;
  private static final long TRUE_TOKENS = 30;

  /** The outside world, and a task that touches it in every way. */
  private static final class World {
    final List<String> ran = new CopyOnWriteArrayList<>();
    final Set<String> payments = ConcurrentHashMap.newKeySet();
    final Set<String> upsertKeys = ConcurrentHashMap.newKeySet();
    final Rig rig;

    World(boolean statusCheck) {
      Tool pay =
          tool(
              spec("pay", Effect.EXTERNAL).statusCheck(statusCheck),
              call -> {
                payments.add(call.idempotencyKey());
                return ok(note("pay"));
              },
              call ->
                  payments.contains(call.idempotencyKey())
                      ? Optional.of(ok("pay"))
                      : Optional.empty());
      Tool upsert =
          tool(
              spec("upsert", Effect.EXTERNAL).idempotent(true),
              call -> {
                upsertKeys.add(call.idempotencyKey());
                return ok(note("upsert"));
              });
      rig =
          new Rig(
              this::work, pay, upsert, tool(spec("read", Effect.NONE), call -> ok(note("read"))));
    }

    private Outcome work(TaskContext context) {
      var seen = new ArrayList<JsonNode>();
      context.restored().ifPresent(state -> state.forEach(seen::add));
      if (seen.isEmpty()) {
        seen.add(context.step("plain", step -> note("plain")));
        seen.add(context.metered("model", json("{}"), Meter.of(WORST_CASE, 0), this::model));
        seen.add(context.tools().call("pay", json("{}")).output());
        context.checkpoint(PlainJson.mapper().valueToTree(seen));
      }
      seen.add(context.tools().call("upsert", json("{}")).output());
      seen.add(context.tools().call("read", json("{}")).output());
      return done(seen);
    }

    private JsonNode model(Step step) {
      step.used(Usage.newBuilder().setTokens(TRUE_TOKENS).build());
      return note("model");
    }

    private JsonNode note(String name) {
      ran.add(name);
      return TextNode.valueOf(name);
    }

    long times(String name) {
      return ran.stream().filter(name::equals).count();
    }
  }

  static IntStream boundaries() {
    var world = new World(true);
    world.rig.output();
    return IntStream.rangeClosed(1, world.rig.backend.boundaries.get());
  }

  @ParameterizedTest
  @MethodSource("boundaries")
  void crashRepeatsNothingCommittedAndForgetsNoCost(int boundary) {
    var world = new World(true);
    Rig rig = world.rig;
    rig.backend.diesAt = boundary;
    rig.attempt(Failure.class);
    List<String> committed =
        rig.entries(Committed.class).stream().map(done -> done.getStep().getName()).toList();
    long tokensBefore = rig.usage().getTokens();

    assertThat(rig.output()).isEqualTo("['plain','model','pay','upsert','read']");

    assertThat(committed).allSatisfy(name -> assertThat(world.times(name)).as(name).isOne());
    assertThat(world.times("pay")).isOne();
    assertThat(world.upsertKeys).hasSize(1);
    // A call that was planned and never committed stays charged with its worst case.
    assertThat(rig.usage().getTokens())
        .isEqualTo(committed.contains("model") ? TRUE_TOKENS : tokensBefore + TRUE_TOKENS);
    assertThat(rig.usage().getTokens()).isGreaterThanOrEqualTo(world.times("model") * TRUE_TOKENS);
    assertThat(rig.usage().getSteps()).isEqualTo(2);
    assertThat(rig.usage().getPerTool()).isEqualTo(Map.of("pay", 1L, "upsert", 1L, "read", 1L));
  }

  @ParameterizedTest
  @MethodSource("boundaries")
  void withoutStatusCheckAPersonSettlesTheDoubt(int boundary) {
    var world = new World(false);
    Rig rig = world.rig;
    rig.backend.diesAt = boundary;
    rig.attempt(Failure.class);

    if (rig.run.attempt().getOutcome() instanceof Wait wait) {
      assertThat(wait.getCalls()).containsExactly("step-3");
      assertThat(rig.attempt(Wait.class)).isEqualTo(wait);
      rig.backend.answer(
          "step-3", world.payments.isEmpty() ? CallState.GRANTED : CallState.HAPPENED, "\"pay\"");
    }

    assertThat(rig.output()).isEqualTo("['plain','model','pay','upsert','read']");
    assertThat(world.times("pay")).isOne();
  }

  @ParameterizedTest
  @MethodSource("boundaries")
  void journalOfACrashedTaskReplaysToTheSameReportWithNoCall(int boundary) {
    var world = new World(true);
    world.rig.backend.diesAt = boundary;
    world.rig.attempt(Failure.class);
    Report report = world.rig.attempt(Report.class);
    world.ran.clear();

    assertThat(LocalRun.replay(world.rig.backend.journal(), world.rig.run.resources()).getOutcome())
        .isEqualTo(report);
    assertThat(world.ran).isEmpty();
  }

  @Test
  void journalWithAHoleIsNotResumed() {
    var world = new World(true);
    world.rig.backend.diesAt = 7;
    world.rig.attempt(Failure.class);
    world.rig.backend.kept = entry -> entry.getSequence() != 2;

    assertThat(world.rig.attempt(Failure.class).getDetail())
        .contains("not whole", "entry 2 of attempt 1");
  }

  @Test
  void journalThatIsGoneIsNotStartedOver() {
    var world = new World(true);
    world.rig.output();
    world.rig.backend.kept = entry -> false;

    assertThat(world.rig.attempt(Failure.class).getDetail()).contains("not whole");
    assertThat(world.times("pay")).isOne();
  }
}
