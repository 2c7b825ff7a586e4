package dev.muster.kit.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.MediaType;
import io.micronaut.http.MutableHttpResponse;
import java.util.List;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Avro records as plain JSON replies. A list is {@code {<name>: [...], "next": cursor}}. */
public final class Replies {

  private Replies() {}

  public static MutableHttpResponse<byte[]> json(SpecificRecord record) {
    return json(PlainJson.toTree(record));
  }

  public static MutableHttpResponse<byte[]> json(JsonNode tree) {
    return HttpResponse.ok(tree.toString().getBytes(UTF_8))
        .contentType(MediaType.APPLICATION_JSON_TYPE);
  }

  /** Part of a list; {@code next} is the {@code after} of the following part, if there is one. */
  public static MutableHttpResponse<byte[]> page(
      String name, List<? extends SpecificRecord> items, @Nullable String next) {
    ObjectNode page = JsonNodeFactory.instance.objectNode();
    ArrayNode array = page.putArray(name);
    items.forEach(item -> array.add(PlainJson.toTree(item)));
    return json(page.put("next", next));
  }

  /** Part of a list, which goes on past its last item if it is as long as {@code limit}. */
  public static <T extends SpecificRecord> MutableHttpResponse<byte[]> page(
      String name, List<T> items, int limit, Function<T, Object> cursor) {
    String next = items.size() < limit ? null : cursor.apply(items.getLast()).toString();
    return page(name, items, next);
  }

  static ObjectNode error(String code, String message) {
    ObjectNode reply = JsonNodeFactory.instance.objectNode();
    reply.putObject("error").put("code", code).put("message", message);
    return reply;
  }
}
