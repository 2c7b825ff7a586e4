package dev.muster.infra.registry;

import dev.muster.schemas.registry.SchemaType;
import java.util.ArrayList;
import java.util.List;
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
   * Why {@code candidate} cannot follow {@code earlier}, which is oldest first; empty if it can. Of
   * JSON Schema and Protobuf, only the type is compared.
   */
  List<String> problems(Definition candidate, List<Version> earlier) {
    var problems = new ArrayList<String>();
    int first = transitive ? 0 : Math.max(0, earlier.size() - 1);
    for (Version old : earlier.subList(first, earlier.size())) {
      if (this != NONE && old.schema().type() != candidate.type()) {
        problems.add("Version " + old.number() + " is " + old.schema().type() + ".");
        continue;
      }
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
      List<String> problems, String what, Definition reader, Definition writer) {
    if (reader.type() != SchemaType.AVRO) {
      return;
    }
    var result =
        SchemaCompatibility.checkReaderWriterCompatibility(reader.avro(), writer.avro())
            .getResult();
    for (var each : result.getIncompatibilities()) {
      problems.add(
          "%s: %s at %s (%s)."
              .formatted(what, each.getType(), each.getLocation(), each.getMessage()));
    }
  }
}
