package dev.muster.stack;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.scheduler.admission.Admission;
import dev.muster.scheduler.audit.Audit;
import dev.muster.scheduler.audit.Difference;
import dev.muster.schemas.topics.Connection;

/** Replays the scheduler's commands, and compares each decision with the record. */
public final class AdmissionAudit {
  private AdmissionAudit() {}

  /** The result, as {@code muster audit --json} prints it. */
  public static ObjectNode run(Connection connection) {
    Audit.Result result = Audit.run(connection);
    Difference difference = result.difference();
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("ok", difference == null)
            .put("rules", Admission.RULES)
            .put("from_snapshot", result.fromSnapshot())
            .put("commands", result.commands())
            .put("decisions", result.decisions())
            .put("pending", result.pending());
    Audit.Range range = result.range();
    if (range != null) {
      json.putObject("range")
          .put("from_offset", range.fromOffset())
          .put("from", range.from().toString())
          .put("to_offset", range.toOffset())
          .put("to", range.to().toString());
    }
    if (difference != null) {
      json.putObject("difference")
          .put("offset", difference.offset())
          .put("summary", difference.summary())
          .<ObjectNode>set("recorded", difference.recorded())
          .set("replayed", difference.replayed());
    }
    return json;
  }
}
