package dev.muster.schemas.registry;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.avro.Schema;

/** Compares schemas by the fields that they can carry, such as {@code budget.tokens}. */
final class FieldPaths {
  private FieldPaths() {}

  /** The fields of {@code whole} that a writer with the {@code other} schema would drop. */
  static List<String> missing(Schema whole, Schema other) {
    List<String> missing = new ArrayList<>();
    compare(whole, other, "", new HashSet<>(), missing);
    return missing;
  }

  private static void compare(
      Schema whole, Schema other, String prefix, Set<Schema> above, List<String> missing) {
    Schema record = recordIn(whole);
    if (record.getType() != Schema.Type.RECORD || !above.add(record)) {
      return;
    }
    Schema theirs = recordIn(other);
    for (Schema.Field field : record.getFields()) {
      Schema.Field same =
          theirs.getType() == Schema.Type.RECORD ? theirs.getField(field.name()) : null;
      if (same == null) {
        missing.add(prefix + field.name());
      } else {
        compare(field.schema(), same.schema(), prefix + field.name() + ".", above, missing);
      }
    }
    above.remove(record);
  }

  private static Schema recordIn(Schema schema) {
    return switch (schema.getType()) {
      case ARRAY -> recordIn(schema.getElementType());
      case MAP -> recordIn(schema.getValueType());
      case UNION ->
          schema.getTypes().stream()
              .map(FieldPaths::recordIn)
              .filter(branch -> branch.getType() == Schema.Type.RECORD)
              .findFirst()
              .orElse(schema);
      default -> schema;
    };
  }
}
