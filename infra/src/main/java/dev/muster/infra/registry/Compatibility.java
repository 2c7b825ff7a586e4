package dev.muster.infra.registry;

import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;

/** What a subject demands of a new version, under Confluent's names. */
enum Compatibility {
  NONE(false, false, false),
  BACKWARD(true, false, false),
  BACKWARD_TRANSITIVE(true, false, true),
  FORWARD(false, true, false),
  FORWARD_TRANSITIVE(false, true, true),
  FULL(true, true, false),
  FULL_TRANSITIVE(true, true, true);

  private final boolean readsOld;
  private final boolean readByOld;
  private final boolean transitive;

  Compatibility(boolean readsOld, boolean readByOld, boolean transitive) {
    this.readsOld = readsOld;
    this.readByOld = readByOld;
    this.transitive = transitive;
  }

  /**
   * Why {@code candidate} cannot follow {@code earlier}, which is oldest first; empty if it can.
   */
  List<String> problems(Schema candidate, List<Version> earlier) {
    var problems = new ArrayList<String>();
    int first = transitive ? 0 : Math.max(0, earlier.size() - 1);
    for (Version old : earlier.subList(first, earlier.size())) {
      if (readsOld) {
        addProblems(problems, "It cannot read version " + old.number(), candidate, old.schema());
      }
      if (readByOld) {
        addProblems(
            problems, "Version " + old.number() + " cannot read it", old.schema(), candidate);
      }
    }
    return problems;
  }

  private static void addProblems(
      List<String> problems, String what, Schema reader, Schema writer) {
    var result = SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getResult();
    for (var each : result.getIncompatibilities()) {
      problems.add(
          "%s: %s at %s (%s)."
              .formatted(what, each.getType(), each.getLocation(), each.getMessage()));
    }
  }
}
