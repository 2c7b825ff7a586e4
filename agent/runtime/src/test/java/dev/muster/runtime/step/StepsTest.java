package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static dev.muster.runtime.step.Rig.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Agent;
import dev.muster.api.Meter;
import dev.muster.api.Outcome;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class StepsTest {
  private final AtomicInteger runs = new AtomicInteger();

  private JsonNode count(Step step) {
    return IntNode.valueOf(runs.incrementAndGet());
  }

  @Test
  void stepOverTheBudgetDoesNotStartAndRunsOnceTheBudgetIsRaised() {
    Agent three =
        context ->
            done(
                List.of(
                    context.step("a", this::count),
                    context.step("b", this::count),
                    context.step("c", this::count)));
    Rig rig = new Rig(three).allow(limits -> limits.setSteps(2L));

    assertThat(rig.attempt(Failure.class).getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    rig.run.resume();
    assertThat(rig.attempt(Failure.class).getReason())
        .as("a resume resets nothing")
        .isEqualTo(Reason.BUDGET_EXHAUSTED);
    rig.allow(limits -> limits.setSteps(3L)).run.resume();

    assertThat(rig.output()).isEqualTo("[1,2,3]");
  }

  @Test
  void meteredStepStartsOnlyIfItsWorstCaseAndTheHoldBackFit() {
    var meter = new Meter(60, 0, new Spend(50L, 0L, 0L, 0L), null, Duration.ZERO);
    Rig rig =
        new Rig(context -> done(context.metered("m", json("1"), meter, this::count)))
            .allow(limits -> limits.setTokens(109L));

    assertThat(rig.attempt(Failure.class).getDetail()).contains("109 tokens left", "50 held back");
    assertThat(runs).hasValue(0);
  }

  @Test
  void tryThatTellsNoUsageIsChargedItsWorstCase() {
    var rig =
        new Rig(context -> done(context.metered("m", json("1"), Meter.of(60, 7), this::count)));

    assertThat(rig.run.attempt().getUsage())
        .extracting(Usage::getTokens, Usage::getCostMicros)
        .containsExactly(60L, 7L);
  }

  @Test
  void heartbeatsLeaveOutAReservationThatMayBeRefunded() {
    var rig = new AtomicReference<Rig>();
    Step.Body peek =
        step ->
            json(
                "[%d,%d]"
                    .formatted(
                        rig.get().run.control().usage().getTokens(),
                        rig.get().usage().getTokens()));
    rig.set(new Rig(context -> done(context.metered("m", json("1"), Meter.of(60, 0), peek))));

    assertThat(rig.get().output()).isEqualTo("[0,60]");
  }

  @Test
  void transientFailuresDrawOnOneRetryBudget() {
    Step.Body failsTwice =
        step -> {
          if (runs.incrementAndGet() % 3 != 0) {
            throw new StepException(ErrorClass.TRANSIENT, "busy", Duration.ofMillis(1));
          }
          return json("1");
        };
    Rig rig =
        new Rig(
                context ->
                    done(List.of(context.step("a", failsTwice), context.step("b", failsTwice))))
            .allow(limits -> limits.setRetries(3L));

    assertThat(rig.attempt(Failure.class).getError())
        .isEqualTo(new TaskError(ErrorClass.TRANSIENT, "busy"));
    assertThat(runs).hasValue(5);
    assertThat(rig.usage().getRetries()).isEqualTo(3);
    assertThat(rig.output())
        .as("a new attempt tries the failed last step again")
        .isEqualTo("[1,1]");
  }

  @Test
  void otherFailuresAreNotRetriedAndReplayAsFailures() {
    Agent agent =
        context -> {
          try {
            context.step(
                "a",
                step -> {
                  throw new StepException(
                      ErrorClass.CREDENTIALS, "no key " + runs.incrementAndGet());
                });
            return done("unreached");
          } catch (StepException e) {
            return done(
                context.step("b", step -> TextNode.valueOf(e.errorClass() + " " + e.getMessage())));
          }
        };
    var rig = new Rig(agent);

    assertThat(List.of(rig.output(), rig.output())).containsOnly("'CREDENTIALS no key 1'");
  }

  @Test
  void retryAfterPausesTheLaneAndALongOneParks() {
    var meter = new Meter(10, 0, Usages.noSpend(), "llm", Duration.ofSeconds(1));
    Step.Body limited =
        step -> {
          if (runs.incrementAndGet() == 1) {
            step.used(Usages.zero());
            throw new StepException(ErrorClass.TRANSIENT, "429", Duration.ofMinutes(5));
          }
          return json("1");
        };
    var rig = new Rig(context -> done(context.metered("m", json("1"), meter, limited)));

    assertThat(rig.attempt(Wait.class).getSleepMs()).isEqualTo(300_000);
    assertThat(rig.backend.releases.getFirst().getPauseLaneMs()).isEqualTo(300_000);
    assertThat(rig.output()).isEqualTo("1");
    assertThat(rig.usage()).extracting(Usage::getTokens, Usage::getSteps).containsExactly(10L, 1L);
  }

  @Test
  void agentThatAsksForAnotherStepThanTheJournalHoldsIsStopped() {
    var rig = new Rig(context -> done(context.step("step " + context.attempt(), this::count)));
    rig.output();

    assertThat(rig.attempt(Failure.class).getDetail())
        .contains("'step 1' in the journal", "'step 2'");
  }

  @Test
  void stepsCannotNest() {
    var rig =
        new Rig(context -> done(context.step("outer", step -> context.step("inner", this::count))));

    assertThat(rig.attempt(Failure.class).getDetail()).contains("cannot nest");
  }

  @Test
  void catchingTheUnwindingDoesNotKeepATaskFromParking() {
    Agent stubborn =
        context -> {
          assertThatThrownBy(() -> context.sleep(Duration.ofHours(1))).isInstanceOf(Error.class);
          return done("slept");
        };

    assertThat(new Rig(stubborn).attempt(Wait.class).getSleepMs()).isBetween(1L, 3_600_000L);
  }

  @Test
  void questionParksUntilAPersonAnswers() {
    var rig =
        new Rig(
            context ->
                done(
                    List.of(
                        context.messages(),
                        context.ask("Which host?"),
                        context.step("a", this::count))));
    rig.backend.send("early");

    assertThat(rig.attempt(Wait.class))
        .extracting(Wait::getQuestion, Wait::getMessages)
        .containsExactly("Which host?", 2L);
    rig.backend.send("db1");
    assertThat(rig.output()).isEqualTo("[['early'],'db1',1]");
    rig.backend.send("late");
    assertThat(rig.output())
        .as("messages replay where they first arrived")
        .isEqualTo("[['early'],'db1',1]");
  }

  @Test
  void waitingAgentRunsAgainForTheNextMessage() {
    var rig =
        new Rig(
            context -> {
              List<String> messages = context.messages();
              return messages.isEmpty() ? new Outcome.Waiting() : done(messages);
            });

    assertThat(rig.attempt(Wait.class))
        .extracting(Wait::getMessages, Wait::getResults)
        .containsExactly(1L, null);
    rig.backend.send("go");
    assertThat(rig.output()).isEqualTo("['go']");
  }

  @Test
  void wrapUpShowsAtTheNextBoundaryAndAResumeLiftsIt() {
    var rig = new AtomicReference<Rig>();
    Agent agent =
        context -> {
          int last = 0;
          while (last < 5 && (!context.wrapUp() || context.resumed())) {
            last =
                context
                    .step(
                        "work",
                        step -> {
                          if (step.number() == 2) {
                            rig.get().run.control().tellToWrapUp();
                            assertThat(context.wrapUp()).isFalse();
                          }
                          return count(step);
                        })
                    .asInt();
          }
          return done(last);
        };
    rig.set(new Rig(agent));

    assertThat(rig.get().output()).isEqualTo("2");
    rig.get().run.resume();
    assertThat(rig.get().output()).isEqualTo("5");
  }

  @Test
  void drainPausesBeforeTheNextStep() {
    var rig = new AtomicReference<Rig>();
    Step.Body drains =
        step -> {
          rig.get().run.control().drain();
          return count(step);
        };
    rig.set(
        new Rig(
            context -> done(List.of(context.step("a", drains), context.step("b", this::count)))));

    rig.get().attempt(Pause.class);
    assertThat(runs).hasValue(1);
    assertThat(rig.get().output()).isEqualTo("[1,2]");
  }

  @Test
  void hardTimeoutInterruptsAStepWithoutRecordingItsFailure() {
    Step.Body hangs =
        step -> {
          new CountDownLatch(step.attempt() == 1 ? 1 : 0).await();
          return json("1");
        };
    Rig rig =
        new Rig(context -> done(context.step("a", hangs))).allow(limits -> limits.setHardMs(200L));

    assertThat(rig.attempt(Failure.class).getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(rig.entries(Committed.class)).isEmpty();
    assertThat(rig.attempt(Failure.class).getReason())
        .as("running time adds up")
        .isEqualTo(Reason.TIMED_OUT);
    assertThat(rig.allow(limits -> limits).output()).isEqualTo("1");
  }

  @Test
  void waitsOnTheRuntimeAreNotRunningTime() {
    var now = new AtomicLong();
    Dispatch dispatch = LocalRun.dispatch(request().build());
    dispatch.setAllowance(Allowance.newBuilder().setSoftMs(1_000L).setHardMs(2_000L).build());
    var control = new Control(dispatch, now::get);

    control.offTheClock(() -> now.addAndGet(Duration.ofHours(1).toNanos()));
    control.checkTimeouts();
    assertThat(control.wrapsUp()).isFalse();
    now.addAndGet(Duration.ofSeconds(1).toNanos());
    control.checkTimeouts();
    assertThat(control.wrapsUp()).isTrue();
    assertThat(control.killed()).isNotDone();
  }

  @Test
  void checkpointKeepsUnreadMessagesAndEvidence() {
    Agent agent =
        context -> {
          if (context.restored().isEmpty()) {
            context.step("a", this::count);
            context.checkpoint(json("1"));
            return new Outcome.Waiting();
          }
          return done(
              List.of(context.messages(), context.hasEvidence("t#1"), context.hasEvidence("t#2")));
        };
    var rig = new Rig(agent);
    rig.backend.send("one");
    rig.attempt(Wait.class);
    rig.backend.send("two");

    assertThat(rig.output()).isEqualTo("[['one','two'],true,false]");
  }

  @Test
  void substitutesStandInForStepsAndAreCharged() {
    Agent agent =
        context -> done(List.of(context.step("a", this::count), context.step("b", this::count)));
    var original = new Rig(agent);
    original.output();
    var fork = new Rig(agent);
    fork.run.substitutes(
        (number, kind, name, input) ->
            original.entries(Committed.class).stream().filter(done -> number == 1).findFirst());

    assertThat(fork.output()).isEqualTo("[1,3]");
    assertThat(fork.usage().getSteps()).isEqualTo(2);
  }

  @Test
  void oversizedProgressIsKeptAsAnArtifact() {
    Progress large =
        Progress.newBuilder()
            .setSummary("half")
            .setOutput("\"" + "x".repeat(100_000) + "\"")
            .build();
    var rig =
        new Rig(
            context -> {
              context.progress(large);
              return Outcome.failed(ErrorClass.SEMANTIC, "gave up");
            });

    Progress saved = Objects.requireNonNull(rig.run.attempt().getProgress());

    String whole =
        new String(
            rig.run.resources().artifacts().get(saved.getArtifacts().getFirst().getRef()), UTF_8);
    assertThat(PlainJson.fromText(whole, Progress.class)).isEqualTo(large);
    assertThat(saved.getSummary()).isEqualTo("half");
  }
}
