package dev.muster.kernel.replay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import dev.muster.api.Model;
import dev.muster.kernel.Rerun;
import dev.muster.models.ModelConfig;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A recorded task run again with other instructions or another model. Only the model and calls
 * without effects are live, so a fork changes nothing anywhere.
 *
 * @param failure why the fork has no report, if it has none
 * @param diff the two runs' calls and reports as a unified diff; empty if they agree
 */
public record Fork(Recording journal, Optional<String> failure, List<String> diff) {
  private static final int DIFF_CONTEXT_LINES = 3;

  /** A person waits for a fork, so it sits out only a short outage. */
  private static final Backoff PROBES =
      Backoff.exponential(Duration.ofMillis(500), Duration.ofSeconds(10));

  private static final int MOST_PROBES = 3;

  public static Fork of(
      Recording original,
      @Nullable String instructions,
      ModelConfig config,
      Model model,
      LiveCalls live)
      throws InterruptedException {
    JsonNode setup =
        original
            .setup()
            .orElseThrow(
                () ->
                    new InvalidInputException(
                        "Only a model agent's task can be forked, and only once it has started."));
    RecordedWorld world = new RecordedWorld(original, live);
    WorkerResources resources =
        original.resourcesFor(
            Rerun.changed(
                original.request().getAgent(),
                setup,
                instructions,
                config,
                model,
                world::toolResult));
    LocalBackend backend = new LocalBackend();
    LocalRun run =
        new LocalRun(LocalRun.dispatch(original.request()), resources, backend)
            .allowance(original.dispatch().getAllowance())
            .substitutes(world.sharedState());

    Object outcome = run.attempt().getOutcome();
    int probes = 0;
    while (outcome instanceof Wait wait) {
      if (!wait.getModels().isEmpty()) {
        Outage outage = backend.models().outages().getFirst();
        long toldMs = outage.getNextProbeMs() - System.currentTimeMillis();
        if (++probes > MOST_PROBES || toldMs > PROBES.max().toMillis()) {
          outcome =
              AttemptAbort.failure(
                  Reason.ERROR,
                  ErrorClass.TRANSIENT,
                  "The model " + outage.getName() + " is down: " + outage.getCause());
          break;
        }
        Thread.sleep(Math.max(toldMs, PROBES.delay(probes).toMillis()));
      } else if (wait.getSleepMs() != null || world.answer(wait, backend)) {
        Thread.sleep(requireNonNullElse(wait.getSleepMs(), 0L));
      } else {
        break;
      }
      outcome = run.attempt().getOutcome();
    }
    Optional<String> failure =
        switch (outcome) {
          case Report report -> Optional.empty();
          case Failure failed -> Optional.of(failed.getDetail());
          default -> Optional.of("It waits for an answer that the original never got.");
        };
    Recording forked = new Recording(backend.journal(), resources.artifacts());
    List<String> before = story(original);
    return new Fork(
        forked,
        failure,
        UnifiedDiffUtils.generateUnifiedDiff(
            "recorded", "fork", before, DiffUtils.diff(before, story(forked)), DIFF_CONTEXT_LINES));
  }

  /** What the model did and what came of it, one comparable line each. */
  private static List<String> story(Recording recording) {
    List<String> lines = new ArrayList<>();
    for (Committed step : recording.steps()) {
      if (Recording.isModelCall(step)) {
        JsonNode reply = recording.read(step.getResult()).path("reply");
        reply.path("text").asText().strip().lines().forEach(line -> lines.add("says " + line));
        reply
            .path("calls")
            .forEach(
                call ->
                    lines.add(
                        "calls "
                            + call.path("name").asText()
                            + " "
                            + call.path("arguments").asText()));
      } else if (step.getStep().getKind() == StepKind.TOOL && step.getError() != null) {
        lines.add("  " + step.getStep().getName() + " failed: " + step.getError().getMessage());
      }
    }
    recording
        .report()
        .ifPresent(
            report -> {
              lines.add("report " + report.getStatus() + ", " + report.getReason());
              lines.add(
                  "output "
                      + (report.getOutput() == null
                          ? "none"
                          : PlainJson.parse(report.getOutput())));
              report
                  .getFacts()
                  .forEach(fact -> lines.add("fact " + fact.getVerdict() + " " + fact.getClaim()));
              report.getGaps().forEach(gap -> lines.add("gap " + gap.getWhat()));
            });
    return lines;
  }
}
