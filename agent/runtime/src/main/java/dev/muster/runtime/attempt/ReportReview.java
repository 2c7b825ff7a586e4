package dev.muster.runtime.attempt;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.TaskContext;
import dev.muster.expressions.Acceptance;
import dev.muster.runtime.process.ProgramOutput;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.Artifact;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Verdict;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The one place where a report, from any kind of agent, is cut down to what it can back up. */
final class ReportReview {
  /** Leaves room for what the scheduler fills in. */
  private static final int MOST_BYTES = Limits.REPORT_BYTES - 32 * 1024;

  private static final int MOST_LISTED = 20;

  private ReportReview() {}

  static Report of(Report claimed, JournalledContext context, List<Gap> inLedger) {
    Report report = Report.newBuilder(claimed).build();
    checkOutput(report);
    checkRow(report, context);
    List<Gap> unmet = new ArrayList<>(checkFacts(report, context));
    if (report.getStatus() == Status.SUCCEEDED) {
      unmet.addAll(Acceptance.unmet(context.request(), report));
    }
    downgrade(report, unmet, Reason.VERIFICATION_FAILED);
    // A success with gaps becomes partial below: the rows that the ledger does hold are usable.
    report.setGaps(Stream.concat(report.getGaps().stream(), inLedger.stream()).distinct().toList());
    if (report.getStatus() == Status.SUCCEEDED) {
      List<Gap> unanswered =
          context.unansweredApprovals().stream()
              .map(tool -> new Gap(tool, "Nobody approved the call in time."))
              .toList();
      downgrade(report, unanswered, Reason.APPROVAL_EXPIRED);
    }
    switch (report.getStatus()) {
      case SUCCEEDED ->
          report.setStatus(report.getGaps().isEmpty() ? Status.SUCCEEDED : Status.PARTIAL);
      case PARTIAL -> {
        if (report.getGaps().isEmpty()) {
          report.setGaps(List.of(new Gap("part of the goal", "The agent did not say which.")));
        }
      }
      case FAILED, UNKNOWN -> report.setStatus(Status.FAILED);
    }
    return fit(report, context.artifacts());
  }

  private static void checkOutput(Report report) {
    String output = report.getOutput();
    try {
      if (output != null && PlainJson.parse(output).isNull()) {
        report.setOutput(null);
      }
    } catch (InvalidInputException e) {
      report.setOutput(TextNode.valueOf(output).toString());
      downgrade(
          report,
          List.of(new Gap("output", "It is kept as text, since it is " + e.getMessage())),
          Reason.VERIFICATION_FAILED);
    }
  }

  /** Text fills no column, so a row whose fields are buried in text would pass for complete. */
  private static void checkRow(Report report, TaskContext context) {
    String output = report.getOutput();
    if (output != null
        && report.getStatus() == Status.SUCCEEDED
        && report.getGaps().isEmpty()
        && RowLabels.areIn(context.request().getLabels())
        && ProgramOutput.hidesFields(PlainJson.parse(output))) {
      report.setGaps(
          List.of(
              new Gap(
                  "the row's fields",
                  "The output is text with JSON in it. Give one JSON object, and print all else to stderr.")));
    }
  }

  private static List<Gap> checkFacts(Report report, TaskContext context) {
    var gaps = new ArrayList<Gap>();
    int number = 0;
    for (Fact fact : report.getFacts()) {
      number++;
      if (fact.getId().isEmpty()) {
        fact.setId("f" + number);
      }
      Map<Boolean, List<String>> exists =
          fact.getEvidence().stream().collect(Collectors.partitioningBy(context::hasEvidence));
      List<String> madeUp = exists.getOrDefault(false, List.of());
      fact.setEvidence(exists.getOrDefault(true, List.of()));
      if (!madeUp.isEmpty()) {
        gaps.add(
            new Gap(
                "evidence for " + fact.getId(),
                Texts.brief("It cites " + String.join(", ", madeUp) + ", which never happened.")));
      }
      if (fact.getVerdict() == Verdict.VERIFIED
          && (!madeUp.isEmpty() || fact.getEvidence().isEmpty())) {
        fact.setVerdict(Verdict.UNVERIFIED);
      }
    }
    return gaps;
  }

  private static void downgrade(Report report, List<Gap> gaps, Reason reason) {
    if (gaps.isEmpty()) {
      return;
    }
    report.setGaps(Stream.concat(report.getGaps().stream(), gaps.stream()).distinct().toList());
    if (report.getStatus() == Status.SUCCEEDED) {
      boolean usable =
          report.getOutput() != null
              || !report.getFacts().isEmpty()
              || !report.getArtifacts().isEmpty();
      report.setStatus(usable ? Status.PARTIAL : Status.FAILED);
      report.setReason(reason);
    }
  }

  /** What does not fit a record goes to the artifact store: first the output, then all of it. */
  private static Report fit(Report report, ArtifactStore store) {
    if (AvroBinary.sizeOf(report) <= MOST_BYTES) {
      return report;
    }
    Report.Builder smaller = Report.newBuilder(report);
    var artifacts = new ArrayList<>(report.getArtifacts());
    if (report.getOutput() != null) {
      Artifact output = put("output", report.getOutput(), store);
      artifacts.addFirst(output);
      smaller.setOutput(
          JsonNodeFactory.instance.objectNode().put("artifact", output.getRef()).toString());
    }
    if (AvroBinary.sizeOf(smaller.setArtifacts(artifacts).build()) <= MOST_BYTES) {
      return smaller.build();
    }
    artifacts.addFirst(put("report", PlainJson.toText(report), store));
    TaskError error = report.getError();
    return Report.newBuilder()
        .setStatus(report.getStatus())
        .setReason(report.getReason())
        .setSummary(
            Texts.brief(report.getSummary()) + " The whole report is the artifact 'report'.")
        .setOutput(smaller.getOutput())
        .setError(
            error == null ? null : new TaskError(error.getKind(), Texts.brief(error.getMessage())))
        .setGaps(
            report.getGaps().stream()
                .limit(MOST_LISTED)
                .map(
                    gap -> new Gap(Texts.brief(gap.getWhat(), 400), Texts.brief(gap.getWhy(), 400)))
                .toList())
        .setArtifacts(artifacts.subList(0, report.getOutput() == null ? 1 : 2))
        .build();
  }

  private static Artifact put(String name, String text, ArtifactStore store) {
    byte[] bytes = text.getBytes(UTF_8);
    try {
      return new Artifact(name, store.put(bytes), (long) bytes.length);
    } catch (RuntimeException e) {
      throw AttemptAbort.failed(
          ErrorClass.TRANSIENT, "The artifact store failed: " + e.getMessage());
    }
  }
}
