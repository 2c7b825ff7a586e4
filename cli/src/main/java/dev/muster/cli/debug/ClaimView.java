package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.kernel.replay.Provenance;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Report;
import java.util.List;

/** Shows the way from a claim down to the calls behind it. */
record ClaimView(Output output) {
  private static final int WIDTH = 200;

  void print(Provenance.Link claim) {
    output.json(show(claim, ""));
  }

  /** Prints a link for people, and returns it for programs. */
  private JsonNode show(Provenance.Link link, String indent) {
    ObjectNode json = Api.body();
    switch (link) {
      case Provenance.Claimed claimed -> {
        Fact fact = claimed.fact();
        String id = claimed.report().getTaskId() + "#" + fact.getId();
        String opposed =
            fact.getOpposes().isEmpty()
                ? ""
                : "; opposed by " + String.join(", ", fact.getOpposes());
        line(
            indent,
            id,
            "%s claims (%s, %s%s): %s"
                .formatted(
                    claimed.report().getAgent(),
                    Words.plain(fact.getVerdict()),
                    Words.count(fact.getSources().size(), "source"),
                    opposed,
                    fact.getClaim()));
        json.put("id", id)
            .put("agent", claimed.report().getAgent())
            .set("fact", PlainJson.toTree(fact));
        showAll(claimed.restsOn(), json, indent);
      }
      case Provenance.Reported reported -> {
        Report report = reported.report();
        line(
            indent,
            report.getTaskId(),
            report.getAgent()
                + " reported ("
                + Words.plain(report.getStatus())
                + "): "
                + report.getSummary());
        json.put("id", report.getTaskId())
            .put("agent", report.getAgent())
            .put("summary", report.getSummary());
        showAll(reported.restsOn(), json, indent);
      }
      case Provenance.Observed observed -> {
        StepView steps = new StepView(output, observed.journal());
        line(indent, observed.id(), observed.step().getStep().getName());
        steps
            .lines(observed.step())
            .forEach(text -> output.line(indent + "    " + SafeText.line(text, WIDTH)));
        json.put("id", observed.id()).set("step", steps.json(observed.step()));
      }
      case Provenance.Missing missing -> {
        line(indent, missing.id(), "is not on record here");
        json.put("id", missing.id()).put("missing", true);
      }
    }
    return json;
  }

  private void showAll(List<Provenance.Link> links, ObjectNode parent, String indent) {
    ArrayNode restsOn = parent.putArray("rests_on");
    links.forEach(link -> restsOn.add(show(link, indent + "  ")));
  }

  private void line(String indent, String id, String text) {
    output.line(Tone.HEADING, indent + SafeText.line(id), "  " + SafeText.line(text, WIDTH));
  }
}
