package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.muster.schemas.common.Urls;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Confluent's REST API. It does not wait out an outage: callers decide how to wait. */
final class HttpRegistryClient implements RegistryClient {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<Integer> REFUSALS = Set.of(404, 409, 422);

  /** Lower codes merely repeat the HTTP status, as for a path that is not the registry's. */
  private static final int FIRST_NOT_FOUND_CODE = 40_401;

  private record Reply(int status, String body) {}

  private record Registration(String subject, Schema schema) {}

  private final RegistrySettings settings;
  private final Map<Registration, Integer> ids = new ConcurrentHashMap<>();
  private final Map<String, Schema> schemas = new ConcurrentHashMap<>();

  HttpRegistryClient(RegistrySettings settings) {
    this.settings = settings;
  }

  @Override
  public String url() {
    return String.join(",", settings.urls());
  }

  @Override
  public int idOf(String subject, Schema schema) {
    return cached(ids, new Registration(subject, schema), () -> askForId(subject, schema));
  }

  @Override
  public Schema schema(int id) {
    return fetch("/schemas/ids/" + id, "schema id " + id);
  }

  @Override
  public Schema schema(UUID guid) {
    return fetch("/schemas/guids/" + guid, "schema " + guid);
  }

  @Override
  public void protect(String subject, String level) {
    if (settings.autoRegister()) {
      JsonNode body = JSON.createObjectNode().put("compatibility", level);
      call("PUT", "/config/" + Urls.escape(subject), body, "the compatibility of " + subject);
    }
  }

  /** Not computeIfAbsent: its lock would let one stalled call hold up other threads' schemas. */
  private static <K, V> V cached(Map<K, V> cache, K key, Supplier<V> source) {
    V value = cache.get(key);
    if (value == null) {
      value = source.get();
      cache.put(key, value);
    }
    return value;
  }

  private int askForId(String subject, Schema schema) {
    String path =
        "/subjects/" + Urls.escape(subject) + (settings.autoRegister() ? "/versions" : "");
    JsonNode body = JSON.createObjectNode().put("schema", PortableSchemas.text(schema));
    String what = "this version's " + schema.getName() + " under " + subject;
    int id = required(call("POST", path, body, what), "id").asInt();
    schemas.putIfAbsent("/schemas/ids/" + id, schema);
    return id;
  }

  private Schema fetch(String path, String what) {
    return cached(schemas, path, () -> parse(path, what, new Schema.Parser(), new HashSet<>()));
  }

  private Schema parse(String path, String what, Schema.Parser parser, Set<String> seen) {
    JsonNode found = call("GET", path, null, what);
    String type = found.path("schemaType").asText("AVRO");
    if (!type.equals("AVRO")) {
      throw new UnusableSchemaException(what + " is " + type + ", and Muster reads only Avro");
    }
    for (JsonNode reference : found.path("references")) {
      String version =
          "/subjects/%s/versions/%d?deleted=true"
              .formatted(
                  Urls.escape(reference.path("subject").asText()),
                  reference.path("version").asInt());
      if (seen.add(version)) {
        parse(version, "a reference of " + what, parser, seen);
      }
    }
    String text = required(found, "schema").asText();
    try {
      return parser.parse(text);
    } catch (RuntimeException e) {
      throw new UnusableSchemaException(what + " is not valid Avro: " + e.getMessage());
    }
  }

  private JsonNode required(JsonNode answer, String field) {
    if (!answer.has(field)) {
      throw unavailable("its answer has no " + field, null);
    }
    return answer.get(field);
  }

  private JsonNode call(String method, String path, @Nullable JsonNode body, String what) {
    List<String> urls = settings.urls();
    for (int i = 0; ; i++) {
      try {
        return read(send(method, urls.get(i) + path, body), what);
      } catch (RegistryUnavailableException e) {
        if (i == urls.size() - 1) {
          throw e;
        }
      }
    }
  }

  private Reply send(String method, String url, @Nullable JsonNode body) {
    try {
      HttpURLConnection http = settings.open(url);
      http.setRequestMethod(method);
      http.setRequestProperty("Accept", MEDIA_TYPE + ", application/json");
      if (body != null) {
        http.setRequestProperty("Content-Type", MEDIA_TYPE);
        http.setDoOutput(true);
        JSON.writeValue(http.getOutputStream(), body);
      }
      int status = http.getResponseCode();
      try (InputStream reply = status < 400 ? http.getInputStream() : http.getErrorStream()) {
        return new Reply(status, reply == null ? "" : new String(reply.readAllBytes(), UTF_8));
      }
    } catch (IOException e) {
      throw unavailable(e.toString(), e);
    }
  }

  private JsonNode read(Reply response, String what) {
    int status = response.status();
    JsonNode answer;
    try {
      answer = JSON.readTree(response.body());
    } catch (IOException e) {
      throw unavailable("HTTP " + status + " with a body that is not JSON", e);
    }
    if (status == 200) {
      return answer;
    }
    String message = answer.path("message").asText("no message");
    int code = answer.path("error_code").asInt();
    // Wrong credentials or a wrong URL must not turn good records into rejections.
    if (REFUSALS.contains(status) && code >= (status == 404 ? FIRST_NOT_FOUND_CODE : status)) {
      String verdict = status == 404 ? "the registry does not know " : "the registry refused ";
      throw new UnusableSchemaException(verdict + what + ": " + message);
    }
    throw unavailable("HTTP " + status + ", " + message, null);
  }

  private RegistryUnavailableException unavailable(String why, @Nullable Throwable cause) {
    return new RegistryUnavailableException(
        "the schema registry at " + url() + " is unavailable: " + why, cause);
  }
}
