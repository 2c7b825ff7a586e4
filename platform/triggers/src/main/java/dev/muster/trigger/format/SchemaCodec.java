package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.util.JsonFormat;
import dev.muster.expressions.JsonSchemas;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.SchemaSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.Schema;

/** One registered schema's values, between plain JSON and the bytes that follow the schema's id. */
sealed interface SchemaCodec {
  /**
   * Reads a value.
   *
   * @param id the header or the prefix, from just after the id
   * @param value the same buffer, unless the id is in a header
   */
  JsonNode read(ByteBuffer id, ByteBuffer value) throws IOException;

  byte[] write(JsonNode value) throws IOException;

  static SchemaCodec of(SchemaSource source) {
    return switch (source.type()) {
      case AVRO -> new Avro(source.avro());
      case JSON -> new Json(source);
      case PROTOBUF -> {
        var files = new ProtobufFiles(source);
        yield new Protobuf(files, files.types());
      }
    };
  }

  record Avro(Schema schema) implements SchemaCodec {
    @Override
    public JsonNode read(ByteBuffer id, ByteBuffer value) throws IOException {
      return AvroToJson.read(schema, ByteString.copyFrom(value).toByteArray());
    }

    @Override
    public byte[] write(JsonNode value) throws IOException {
      return JsonToAvro.write(schema, value);
    }
  }

  /** Like Confluent's deserializer for Java, it leaves checking what it reads to the writer. */
  record Json(SchemaSource source) implements SchemaCodec {
    @Override
    public JsonNode read(ByteBuffer id, ByteBuffer value) throws IOException {
      return PlainJson.parse(UTF_8.newDecoder().decode(value).toString());
    }

    @Override
    public byte[] write(JsonNode value) {
      List<String> problems = JsonSchemas.problems(bundled(), value);
      if (!problems.isEmpty()) {
        throw new InvalidInputException(String.join("; ", problems));
      }
      return value.toString().getBytes(UTF_8);
    }

    /** One document, in which each reference is found under its name. */
    private JsonNode bundled() {
      JsonNode schema = PlainJson.parse(source.text());
      if (schema instanceof ObjectNode root) {
        root.putIfAbsent("$schema", TextNode.valueOf("http://json-schema.org/draft-07/schema#"));
        root.putIfAbsent("$id", TextNode.valueOf("registry:/root"));
        embed(source, root.withObjectProperty("definitions"));
      }
      return schema;
    }

    private static void embed(SchemaSource from, ObjectNode definitions) {
      from.references()
          .forEach(
              (name, reference) -> {
                if (!definitions.has(name)
                    && PlainJson.parse(reference.text()) instanceof ObjectNode schema) {
                  definitions.set(name, schema.put("$id", name));
                  embed(reference, definitions);
                }
              });
    }
  }

  record Protobuf(ProtobufFiles files, JsonFormat.TypeRegistry types) implements SchemaCodec {
    private static final List<Integer> FIRST_MESSAGE = List.of(0);

    @Override
    public JsonNode read(ByteBuffer id, ByteBuffer value) throws IOException {
      CodedInputStream indexes = CodedInputStream.newInstance(id);
      int count = indexes.readSInt32();
      if (count < 0 || count > Limits.JSON_DEPTH) {
        throw new IOException("it claims " + count + " message indexes");
      }
      List<Integer> path = new ArrayList<>();
      while (path.size() < count) {
        path.add(indexes.readSInt32());
      }
      id.position(id.position() + indexes.getTotalBytesRead());
      return ProtobufToJson.read(
          files.message(count == 0 ? FIRST_MESSAGE : path), types, ByteString.copyFrom(value));
    }

    @Override
    public byte[] write(JsonNode value) throws IOException {
      DynamicMessage.Builder message = DynamicMessage.newBuilder(files.message(FIRST_MESSAGE));
      JsonFormat.parser().usingTypeRegistry(types).merge(value.toString(), message);
      var bytes = new ByteArrayOutputStream();
      // The short form of the first message's indexes.
      bytes.write(0);
      message.build().writeTo(bytes);
      return bytes.toByteArray();
    }
  }
}
