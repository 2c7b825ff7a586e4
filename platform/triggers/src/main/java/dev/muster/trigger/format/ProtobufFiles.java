package dev.muster.trigger.format;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.TextFormat;
import com.google.protobuf.util.JsonFormat;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.registry.SchemaSource;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Links a registered Protobuf file with its imports. */
final class ProtobufFiles {
  /** Confluent's serializers take these for granted, and register none of them. */
  private static final Map<String, FileDescriptor> GOOGLE =
      Stream.of(
              com.google.protobuf.DescriptorProtos.getDescriptor(),
              com.google.protobuf.AnyProto.getDescriptor(),
              com.google.protobuf.ApiProto.getDescriptor(),
              com.google.protobuf.DurationProto.getDescriptor(),
              com.google.protobuf.EmptyProto.getDescriptor(),
              com.google.protobuf.FieldMaskProto.getDescriptor(),
              com.google.protobuf.SourceContextProto.getDescriptor(),
              com.google.protobuf.StructProto.getDescriptor(),
              com.google.protobuf.TimestampProto.getDescriptor(),
              com.google.protobuf.TypeProto.getDescriptor(),
              com.google.protobuf.WrappersProto.getDescriptor(),
              com.google.type.CalendarPeriodProto.getDescriptor(),
              com.google.type.ColorProto.getDescriptor(),
              com.google.type.DateProto.getDescriptor(),
              com.google.type.DateTimeProto.getDescriptor(),
              com.google.type.DayOfWeekProto.getDescriptor(),
              com.google.type.DecimalProto.getDescriptor(),
              com.google.type.ExprProto.getDescriptor(),
              com.google.type.FractionProto.getDescriptor(),
              com.google.type.IntervalProto.getDescriptor(),
              com.google.type.LatLngProto.getDescriptor(),
              com.google.type.LocalizedTextProto.getDescriptor(),
              com.google.type.MoneyProto.getDescriptor(),
              com.google.type.MonthProto.getDescriptor(),
              com.google.type.PhoneNumberProto.getDescriptor(),
              com.google.type.PostalAddressProto.getDescriptor(),
              com.google.type.QuaternionProto.getDescriptor(),
              com.google.type.TimeOfDayProto.getDescriptor())
          .collect(Collectors.toMap(FileDescriptor::getName, each -> each));

  /** Likewise. Options, which are all that meta.proto defines, do not change how a record reads. */
  private static final Map<String, String> CONFLUENT =
      Map.of(
          "confluent/meta.proto",
          "",
          "confluent/types/decimal.proto",
          "dependency: 'confluent/type/decimal.proto' public_dependency: 0",
          "confluent/type/decimal.proto",
          """
          package: 'confluent.type' syntax: 'proto3'
          message_type {
            name: 'Decimal'
            field {name: 'value' number: 1 type: TYPE_BYTES}
            field {name: 'precision' number: 2 type: TYPE_UINT32}
            field {name: 'scale' number: 3 type: TYPE_INT32}
          }""");

  private final Map<String, FileDescriptor> linked = new HashMap<>(GOOGLE);
  private final FileDescriptor root;

  /** Throws {@link UnusableSchemaException} if the file or an import is not valid. */
  ProtobufFiles(SchemaSource source) {
    try {
      root = link(parse(source), source.references());
    } catch (IOException | DescriptorValidationException | IllegalArgumentException e) {
      throw new UnusableSchemaException("the schema is not valid Protobuf: " + e.getMessage());
    }
  }

  /** The message at a path of indexes through the file's messages and those nested in them. */
  Descriptor message(List<Integer> path) {
    List<Descriptor> choices = root.getMessageTypes();
    Descriptor found = null;
    for (int index : path) {
      if (index < 0 || index >= choices.size()) {
        throw new InvalidInputException("its schema has no message at the indexes " + path);
      }
      found = choices.get(index);
      choices = found.getNestedTypes();
    }
    return requireNonNull(found);
  }

  /** The messages that an Any may hold. */
  JsonFormat.TypeRegistry types() {
    JsonFormat.TypeRegistry.Builder types = JsonFormat.TypeRegistry.newBuilder();
    Stream.concat(Stream.of(root), linked.values().stream())
        .forEach(file -> types.add(file.getMessageTypes()));
    return types.build();
  }

  private FileDescriptor link(FileDescriptorProto file, Map<String, SchemaSource> references)
      throws IOException, DescriptorValidationException {
    List<FileDescriptor> imports = new ArrayList<>();
    for (String name : file.getDependencyList()) {
      FileDescriptor known = linked.get(name);
      if (known == null) {
        known = linkImport(name, references.get(name));
        linked.put(name, known);
      }
      imports.add(known);
    }
    return FileDescriptor.buildFrom(file, imports.toArray(FileDescriptor[]::new));
  }

  private FileDescriptor linkImport(String name, @Nullable SchemaSource registered)
      throws IOException, DescriptorValidationException {
    if (registered != null) {
      return link(parse(registered).toBuilder().setName(name).build(), registered.references());
    }
    if (!CONFLUENT.containsKey(name)) {
      throw new IOException("it imports " + name + ", and has no reference to it");
    }
    return link(
        TextFormat.parse("name: '" + name + "' " + CONFLUENT.get(name), FileDescriptorProto.class),
        Map.of());
  }

  private static FileDescriptorProto parse(SchemaSource source) throws IOException {
    return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(source.text()));
  }
}
