package dev.muster.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.MissingNode;
import dev.muster.api.ArtifactStore;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Artifact;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Verdict;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Makes a task's report from its state. The status is the model's only where code agrees. */
final class ReportBuilder {
  private static final int SUMMARY_TOKENS = 1000;
  private static final int REPORT_FACT_BYTES = 256 * 1024;
  private static final int PROGRESS_FACT_BYTES = 48 * 1024;

  private static final String UNBACKED =
      "No tool result or child's report backs this answer. It is the model's word alone.";

  private static final String TOOLS_UNSEEN =
      "The model's server counted far fewer tokens than it was sent, so the model may never have"
          + " seen its tools. Check that the server's chat template supports tools.";

  private ReportBuilder() {}

  /** The report as the model would have it. */
  static Report.Builder draft(Claim claim, Findings findings) {
    Stream<String> unsupported =
        claim
            .details()
            .path("facts")
            .valueStream()
            .filter(fact -> fact.path("evidence").isEmpty())
            .map(fact -> fact.path("claim").asText());
    return Report.newBuilder()
        .setStatus(claim.status())
        .setSummary(TokenEstimate.shorten(claim.summary(), SUMMARY_TOKENS))
        .setOutput(
            claim.output().isMissingNode() || claim.output().isNull()
                ? null
                : claim.output().toString())
        .setFacts(listed(findings.all()))
        .setHypotheses(Stream.concat(claim.list("hypotheses").stream(), unsupported).toList())
        .setUnknowns(claim.list("unknowns"))
        .setGaps(claim.gaps())
        .setNext(claim.details().path("next").textValue());
  }

  static Report of(Setup setup, TaskState state, List<Gap> found, ArtifactStore artifacts) {
    Halt halt = state.halt;
    Claim claim =
        state.claim != null
            ? state.claim
            : new Claim(
                Status.PARTIAL,
                "Stopped: " + requireNonNull(halt).detail(),
                MissingNode.getInstance(),
                Json.object());
    Report.Builder report = draft(claim, state.findings);
    List<Gap> gaps = new ArrayList<>(report.getGaps());
    gaps.addAll(found);
    if (halt != null) {
      state
          .plan
          .unfinished()
          .forEach(step -> gaps.add(new Gap(step.instruction(), halt.describe())));
      report.setReason(halt.reason()).setNext(halt.todo());
    } else if (!state.plan.onLastStep()) {
      state
          .plan
          .unfinished()
          .forEach(
              step ->
                  gaps.add(new Gap(step.instruction(), "the agent ended before this was done")));
    } else if (claim.status() != Status.SUCCEEDED && gaps.isEmpty()) {
      gaps.add(new Gap("the goal", "the agent did not reach all of it, and named no gap"));
    }
    boolean usable =
        report.getOutput() != null
            || !state.findings.usable().isEmpty()
            || state.wroteRows
            || (halt == null && claim.status() != Status.FAILED);
    report.setStatus(
        !usable || claim.status() == Status.FAILED
            ? Status.FAILED
            : gaps.isEmpty() ? Status.SUCCEEDED : Status.PARTIAL);
    List<String> unknowns = new ArrayList<>(report.getUnknowns());
    disputes(state.findings).forEach(unknowns::add);
    if (!setup.tools().isEmpty() || !setup.delegates().isEmpty()) {
      unknowns.addAll(doubtsAboutTools(state, report.getStatus()));
    }
    report.setGaps(gaps).setUnknowns(unknowns);
    spill(report, artifacts);
    return report.build();
  }

  private static List<String> doubtsAboutTools(TaskState state, Status status) {
    List<String> doubts = new ArrayList<>();
    if (state.archive.isEmpty() && status != Status.FAILED) {
      doubts.add(UNBACKED);
    }
    if (state.toolsUnseen) {
      doubts.add(TOOLS_UNSEEN);
    }
    return doubts;
  }

  static Progress progress(TaskState state) {
    List<Fact> facts = state.findings.usable();
    return Progress.newBuilder()
        .setSummary(
            facts.size()
                + " findings; working on "
                + TokenEstimate.shorten(state.plan.current().instruction(), 100))
        .setFacts(within(listed(facts), PROGRESS_FACT_BYTES))
        .build();
  }

  /** Verified facts come first. The others follow apart, each with the raw output behind it. */
  private static List<Fact> listed(List<Fact> facts) {
    return facts.stream()
        .sorted(Comparator.comparing(Fact::getVerdict))
        .map(
            fact ->
                Fact.newBuilder(fact)
                    .setRaw(fact.getVerdict() == Verdict.VERIFIED ? null : fact.getRaw())
                    .build())
        .toList();
  }

  /** Opposed claims both stay, and the report says so unless a check has settled it. */
  private static Stream<String> disputes(Findings findings) {
    List<Fact> open = findings.usable();
    List<String> disputes = new ArrayList<>();
    for (int i = 0; i < open.size(); i++) {
      Fact one = open.get(i);
      for (Fact other :
          one.getOpposes().isEmpty() ? List.<Fact>of() : open.subList(i + 1, open.size())) {
        if (one.getOpposes().contains(other.getId())) {
          disputes.add(
              "These disagree, and both are kept: "
                  + Findings.line(one)
                  + "; "
                  + Findings.line(other));
        }
      }
    }
    return disputes.stream();
  }

  private static void spill(Report.Builder report, ArtifactStore artifacts) {
    List<Fact> all = report.getFacts();
    List<Fact> kept = within(all, REPORT_FACT_BYTES);
    if (kept.size() < all.size()) {
      byte[] lines =
          all.stream()
              .map(fact -> PlainJson.toText(fact) + "\n")
              .collect(joining())
              .getBytes(UTF_8);
      report
          .setFacts(kept)
          .setArtifacts(
              List.of(
                  new Artifact(
                      "all " + all.size() + " facts, as JSON Lines",
                      artifacts.put(lines),
                      (long) lines.length)));
    }
  }

  private static List<Fact> within(List<Fact> facts, int bytes) {
    int count = 0;
    for (long size = 0; count < facts.size(); count++) {
      size += AvroBinary.sizeOf(facts.get(count));
      if (size > bytes) {
        break;
      }
    }
    return facts.subList(0, count);
  }
}
