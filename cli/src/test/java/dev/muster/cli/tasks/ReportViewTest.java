package dev.muster.cli.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.Printed;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import org.junit.jupiter.api.Test;

class ReportViewTest {
  private static final Report PARTIAL =
      PlainJson.fromText(
          """
          {"task_id": "disk", "agent": "probe", "status": "PARTIAL", "reason": "TIMED_OUT",
           "synthesized": true, "summary": "Checked one host.", "output": {"full": ["a"]},
           "facts": [{"claim": "a is full", "verdict": "VERIFIED", "evidence": ["disk#2"]},
                     {"claim": "logs did it", "raw": "9G /var/log"}],
           "gaps": [{"what": "b", "why": "no answer"}],
           "usage": {"tokens": 1200, "cost_micros": 4500}}
          """,
          Report.class);

  @Test
  void reportKeepsUnverifiedClaimsApartAndNamesItsGaps() {
    assertThat(Printed.by(output -> new ReportView(output).print(PARTIAL)))
        .isEqualTo(
            """
            PARTIAL  disk  (probe, timed out, synthesized, 1,200 tokens, $0.0045)
              Checked one host.
              Output:
                full: [a]
              Verified:
                - a is full [evidence disk#2]
              Not verified:
                - logs did it
                  from: 9G /var/log
              Gaps:
                - b: no answer

            """);
  }

  @Test
  void outputIsShownWithoutASummaryToo() {
    Report report = Report.newBuilder(PARTIAL).setSummary("").build();
    assertThat(Printed.by(output -> new ReportView(output).print(report))).contains("full: [a]");
  }

  @Test
  void longOutputSaysThatItIsCutAndJsonHasItAll() {
    Report report =
        Report.newBuilder(PARTIAL).setOutput("\"" + "line\\n".repeat(100) + "\"").build();

    assertThat(Printed.by(output -> new ReportView(output).print(report)))
        .contains("40 more lines");
    String line = Printed.by(output -> new ReportView(output).print(report), "--json");
    assertThat(PlainJson.fromText(line, Report.class)).isEqualTo(report);
  }
}
