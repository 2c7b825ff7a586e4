package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Outline;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.task.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Prints a report. */
public final class ReportView {
  private static final int SECTION_LINES = 60;
  private static final int RAW_LIMIT = 300;

  private final Output output;

  public ReportView(Output output) {
    this.output = output;
  }

  /** The exit code that a report stands for. */
  public static int exitCode(Report report) {
    return switch (report.getStatus()) {
      case SUCCEEDED -> Exit.OK;
      case PARTIAL -> Exit.PARTIAL;
      case FAILED, UNKNOWN -> Exit.FAILED;
    };
  }

  /** Prints the whole report: as one JSON line, or for people. */
  public void print(Report report) {
    if (output.isJson()) {
      output.json(PlainJson.toTree(report));
      return;
    }
    output.line(
        toneOf(report.getStatus()),
        report.getStatus().name(),
        "  " + SafeText.line(report.getTaskId() + "  (" + circumstances(report) + ")"));
    report.getSummary().lines().forEach(line -> output.line("  " + line));
    TaskError error = report.getError();
    if (error != null && !report.getSummary().contains(error.getMessage())) {
      section("Error (" + Words.plain(error.getKind()) + ")", error.getMessage().lines().toList());
    }
    String result = report.getOutput();
    if (result != null) {
      JsonNode value = PlainJson.parse(result);
      if (value.isContainerNode() || !value.asText().strip().equals(report.getSummary())) {
        section("Output", Outline.of(value));
      }
    }
    printFindings(report);
    String next = report.getNext();
    section("Next", next == null ? List.of() : next.lines().toList());
    output.line("");
  }

  private void printFindings(Report report) {
    section("Verified", facts(report, Verdict.VERIFIED));
    section("Not verified", facts(report, Verdict.UNVERIFIED));
    section("Contradicted", facts(report, Verdict.CONTRADICTED));
    section("Hypotheses", report.getHypotheses().stream().map(ReportView::bullet).toList());
    section("Unknowns", report.getUnknowns().stream().map(ReportView::bullet).toList());
    section(
        "Gaps",
        report.getGaps().stream()
            .map(gap -> bullet(gap.getWhat() + (gap.getWhy().isEmpty() ? "" : ": " + gap.getWhy())))
            .toList());
    section(
        "Artifacts",
        report.getArtifacts().stream()
            .map(
                file ->
                    bullet(
                        "%s, %s, %s"
                            .formatted(
                                file.getName(),
                                Words.count(file.getSizeBytes(), "byte"),
                                file.getRef())))
            .toList());
  }

  private void section(String title, List<String> lines) {
    if (lines.isEmpty()) {
      return;
    }
    output.line(Tone.HEADING, "  " + title + ":", "");
    lines.stream().limit(SECTION_LINES).forEach(line -> output.line("    " + line));
    if (lines.size() > SECTION_LINES) {
      String more = Words.count(lines.size() - SECTION_LINES, "more line");
      output.line(Tone.QUIET, "    ... " + more + "; --json prints everything", "");
    }
  }

  private static List<String> facts(Report report, Verdict verdict) {
    List<String> lines = new ArrayList<>();
    for (Fact fact : report.getFacts()) {
      if (fact.getVerdict() == verdict) {
        String id = fact.getId().isEmpty() ? "" : fact.getId() + ": ";
        lines.add(
            bullet(
                id
                    + fact.getClaim()
                    + cited("evidence", fact.getEvidence())
                    + cited("opposes", fact.getOpposes())));
        String raw = fact.getRaw();
        if (raw != null) {
          lines.add("  from: " + SafeText.line(raw, RAW_LIMIT));
        }
      }
    }
    return lines;
  }

  private static String cited(String label, List<String> ids) {
    return ids.isEmpty() ? "" : " [" + label + " " + String.join(", ", ids) + "]";
  }

  private static String bullet(String text) {
    return "- " + SafeText.line(text.strip());
  }

  private static String circumstances(Report report) {
    List<String> parts = new ArrayList<>(List.of(report.getAgent()));
    if (report.getReason() != Reason.REPORTED) {
      parts.add(Words.plain(report.getReason()));
    }
    if (report.getSynthesized()) {
      parts.add("synthesized");
    }
    if (report.getGeneration() > 1) {
      parts.add("generation " + report.getGeneration());
    }
    Instant started = report.getStartedAt();
    if (started != null) {
      parts.add(Words.span(Duration.between(started, report.getEndedAt())));
    }
    Usage usage = report.getUsage();
    if (usage.getToolCalls() > 0) {
      parts.add(Words.count(usage.getToolCalls(), "tool call"));
    }
    if (usage.getTokens() > 0) {
      parts.add(Words.count(usage.getTokens(), "token"));
    }
    if (usage.getCostMicros() > 0) {
      parts.add(Money.dollars(usage.getCostMicros()));
    }
    return String.join(", ", parts);
  }

  private static Tone toneOf(Status status) {
    return switch (status) {
      case SUCCEEDED -> Tone.GOOD;
      case PARTIAL -> Tone.WARNING;
      case FAILED, UNKNOWN -> Tone.BAD;
    };
  }
}
