package dev.muster.schemas.wire;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Conversion;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificData;
import org.jspecify.annotations.Nullable;

/**
 * A schema with all that reading and writing would otherwise look up for each value. It is one
 * class, since calls through an interface are slow in code that the JIT has not optimised.
 */
final class ValueLayout {
  final Schema schema;
  final Schema.Type type;
  final @Nullable Conversion<?> conversion;

  /** A record's fields, a union's branches, or the element of an array or a map. */
  final ValueLayout[] parts;

  private final SpecificData model;
  private final Object[] symbols;
  private final @Nullable Constructor<?> constructor;
  private final int nullBranch;
  private final Map<Class<?>, Integer> branches = new ConcurrentHashMap<>();

  static ValueLayout of(Schema schema, SpecificData model) {
    return new ValueLayout(schema, model, new HashMap<>());
  }

  private ValueLayout(Schema schema, SpecificData model, Map<String, ValueLayout> records) {
    this.schema = schema;
    this.model = model;
    type = schema.getType();
    LogicalType logical = schema.getLogicalType();
    conversion = logical == null ? null : model.getConversionFor(logical);
    List<String> names = type == Schema.Type.ENUM ? schema.getEnumSymbols() : List.of();
    symbols = names.stream().map(name -> model.createEnum(name, schema)).toArray();
    constructor = type == Schema.Type.RECORD ? constructorOf(model.getClass(schema)) : null;
    List<Schema> inner = partsOf(schema);
    nullBranch = inner.stream().map(Schema::getType).toList().indexOf(Schema.Type.NULL);
    parts = new ValueLayout[inner.size()];
    if (type == Schema.Type.RECORD) {
      // Known before its fields, because one of them may be this record again.
      records.put(schema.getFullName(), this);
    }
    for (int i = 0; i < parts.length; i++) {
      ValueLayout known = records.get(inner.get(i).getFullName());
      parts[i] = known != null ? known : new ValueLayout(inner.get(i), model, records);
    }
  }

  /** The branch of this union that holds the value. */
  int branchOf(@Nullable Object value) {
    if (value == null) {
      return nullBranch >= 0 ? nullBranch : model.resolveUnion(schema, null);
    }
    if (nullBranch >= 0 && parts.length == 2) {
      return 1 - nullBranch;
    }
    Integer known = branches.get(value.getClass());
    return known != null
        ? known
        : branches.computeIfAbsent(value.getClass(), type -> model.resolveUnion(schema, value));
  }

  Object symbol(int ordinal) {
    return symbols[ordinal];
  }

  Object newRecord() throws ReflectiveOperationException {
    return requireNonNull(constructor).newInstance();
  }

  private static List<Schema> partsOf(Schema schema) {
    return switch (schema.getType()) {
      case RECORD -> schema.getFields().stream().map(Schema.Field::schema).toList();
      case UNION -> schema.getTypes();
      case ARRAY -> List.of(schema.getElementType());
      case MAP -> List.of(schema.getValueType());
      case FIXED -> throw new IllegalArgumentException("contracts use bytes, not " + schema);
      default -> List.of();
    };
  }

  private static Constructor<?> constructorOf(Class<?> type) {
    try {
      Constructor<?> constructor = type.getConstructor();
      // It spares each call the check of its caller.
      constructor.setAccessible(true);
      return constructor;
    } catch (NoSuchMethodException e) {
      throw new IllegalStateException(type + " is not a generated record", e);
    }
  }
}
