package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.muster.schemas.common.Urls;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.util.HashMap;
import java.util.LinkedHashMap;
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

  private static final class ForbiddenSchemaException extends UnusableSchemaException {
    private static final long serialVersionUID = 1L;

    ForbiddenSchemaException(String message) {
      super(message);
    }
  }

  private record Registration(String subject, Schema schema) {}

  private final RegistrySettings settings;
  private final Map<Registration, Integer> ids = new ConcurrentHashMap<>();
  private final Map<String, SchemaSource> schemas = new ConcurrentHashMap<>();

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
  public SchemaSource source(String subject, int id) {
    return fetch(pathOf(subject, id), subject, "schema id " + id);
  }

  @Override
  public SchemaSource source(String subject, UUID guid) {
    return fetch("/schemas/guids/" + guid, subject, "schema " + guid);
  }

  @Override
  public SchemaSource latest(String subject) {
    return get(latestOf(subject), "the latest version of " + subject, new HashMap<>());
  }

  @Override
  public void protect(String subject, String level) {
    if (settings.autoRegister()) {
      JsonNode body = JSON.createObjectNode().put("compatibility", level);
      call("PUT", "/config/" + Urls.escape(subject), body, "the compatibility of " + subject);
    }
  }

  @Override
  public void keepLatest(String subject, Schema schema) {
    String what = "the latest version of " + subject;
    JsonNode latest = call("GET", latestOf(subject), null, what);
    List<String> missing =
        FieldPaths.missing(schema, resolve(latest, what, new HashMap<>()).avro());
    if (missing.isEmpty()) {
      return;
    }
    if (!settings.autoRegister()) {
      throw new UnusableSchemaException(what + " lacks " + String.join(", ", missing));
    }
    // A registry answers a schema that it knows with its old version, so this one has to differ.
    Schema again = new Schema.Parser().parse(schema.toString());
    again.addProp("muster.replaces.version", latest.path("version").asInt());
    askForId(subject, again);
  }

  private static String pathOf(String subject, int id) {
    return "/schemas/ids/" + id + "?subject=" + Urls.escape(subject);
  }

  private static String latestOf(String subject) {
    return "/subjects/" + Urls.escape(subject) + "/versions/latest";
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
    schemas.putIfAbsent(pathOf(subject, id), SchemaSource.of(id, schema));
    return id;
  }

  private SchemaSource fetch(String path, String subject, String what) {
    try {
      return cached(schemas, path, () -> get(path, what, new HashMap<>()));
    } catch (ForbiddenSchemaException forbidden) {
      // Rights that were withdrawn altogether must not turn good records into rejections.
      try {
        call("GET", latestOf(subject), null, subject);
      } catch (UnusableSchemaException e) {
        throw unavailable(String.valueOf(e.getMessage()), e);
      }
      throw forbidden;
    }
  }

  private SchemaSource get(String path, String what, Map<String, SchemaSource> seen) {
    JsonNode found = call("GET", path, null, what);
    if (typeOf(found, what) == SchemaType.PROTOBUF) {
      // Only now, since for Avro a registry takes this parameter to mean something else.
      found =
          call("GET", path + (path.contains("?") ? "&" : "?") + "format=serialized", null, what);
    }
    return resolve(found, what, seen);
  }

  /** A schema that several others refer to is fetched once, and noted in {@code seen}. */
  private SchemaSource resolve(JsonNode found, String what, Map<String, SchemaSource> seen) {
    var references = new LinkedHashMap<String, SchemaSource>();
    for (JsonNode reference : found.path("references")) {
      String version =
          "/subjects/%s/versions/%d?deleted=true"
              .formatted(
                  Urls.escape(inContextOf(found, reference.path("subject").asText())),
                  reference.path("version").asInt());
      references.put(
          reference.path("name").asText(version),
          cached(seen, version, () -> get(version, "a reference of " + what, seen)));
    }
    return new SchemaSource(
        found.path("id").asInt(),
        typeOf(found, what),
        required(found, "schema").asText(),
        references);
  }

  private static SchemaType typeOf(JsonNode found, String what) {
    String type = found.path("schemaType").asText("AVRO");
    try {
      return SchemaType.valueOf(type);
    } catch (IllegalArgumentException e) {
      throw new UnusableSchemaException(what + " is of the unknown type " + type);
    }
  }

  /** A subject in a context is written {@code :.context:name}, and its references stay in there. */
  private static String inContextOf(JsonNode referrer, String subject) {
    String own = referrer.path("subject").asText();
    boolean inherits = own.startsWith(":.") && !subject.startsWith(":.");
    return inherits ? own.substring(0, own.indexOf(':', 1) + 1) + subject : subject;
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
        Reply reply = send(method, urls.get(i) + path, body);
        if (reply.status() == HttpURLConnection.HTTP_UNAUTHORIZED && settings.discardToken()) {
          reply = send(method, urls.get(i) + path, body);
        }
        return read(reply, what);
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
    if (status == HttpURLConnection.HTTP_FORBIDDEN && code >= status) {
      throw new ForbiddenSchemaException("the registry forbids this user " + what + ": " + message);
    }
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
