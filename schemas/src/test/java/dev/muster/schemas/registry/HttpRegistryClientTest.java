package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpRegistryClientTest {
  private record Reply(int status, String body) {}

  private final Map<String, Reply> replies = new ConcurrentHashMap<>();
  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String url = "http://127.0.0.1:" + server.getAddress().getPort();

  HttpRegistryClientTest() throws IOException {
    server.createContext("/", this::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void registersPortableTextOnceAndThenNeedsNoRegistry() {
    replies.put("/subjects/s/versions", new Reply(200, "{\"id\": 7}"));
    RegistryClient client = RegistryClient.of(url + "/", Map.of("basic.auth.user.info", "u:p"));

    assertThat(client.idOf("s", Gap.getClassSchema())).isEqualTo(7);
    assertThat(client.idOf("s", Gap.getClassSchema())).isEqualTo(7);
    assertThat(client.source("s", 7).avro().getName()).isEqualTo("Gap");
    assertThat(seen).singleElement().asString().contains("Basic dTpw").doesNotContain("avro.java");
  }

  @Test
  void withoutAutoRegistrationItOnlyLooksUp() {
    replies.put("/subjects/s", new Reply(200, "{\"id\": 3}"));
    RegistryClient client = RegistryClient.of(url, Map.of("auto.register.schemas", "false"));

    client.protect("s", "FULL_TRANSITIVE");

    assertThat(client.idOf("s", Gap.getClassSchema())).isEqualTo(3);
    assertThat(seen).hasSize(1);
  }

  @Test
  void followsReferences() {
    String inner = "{\"type\": \"enum\", \"name\": \"Inner\", \"symbols\": [\"A\"]}";
    var outer = PlainJson.mapper().createObjectNode();
    outer.put("schema", "{\"type\": \"array\", \"items\": \"Inner\"}");
    outer.putArray("references").addObject().put("subject", "in/ner").put("version", 2);
    UUID guid = new UUID(1, 2);
    replies.put("/schemas/guids/" + guid, new Reply(200, outer.toString()));
    replies.put(
        "/subjects/in%2Fner/versions/2",
        new Reply(200, outer.objectNode().put("schema", inner).toString()));

    assertThat(
            RegistryClient.of(url, Map.of())
                .source("s", guid)
                .avro()
                .getElementType()
                .getEnumSymbols())
        .containsExactly("A");
  }

  @Test
  void aProtobufSchemaAndItsImportsAreFetchedAsDescriptors() {
    String protobuf = "{\"schemaType\": \"PROTOBUF\", \"schema\": \"QQ==\"%s}";
    String imports =
        ", \"references\": [{\"name\": \"a.proto\", \"subject\": \"a\", \"version\": 1}]";
    replies.put("/schemas/ids/1", new Reply(200, protobuf.formatted(imports)));
    replies.put("/subjects/a/versions/1", new Reply(200, protobuf.formatted("")));

    SchemaSource found = RegistryClient.of(url, Map.of()).source("s", 1);

    assertThat(found.type()).isEqualTo(SchemaType.PROTOBUF);
    assertThat(found.references()).containsOnlyKeys("a.proto");
    assertThat(seen)
        .contains(
            "/schemas/ids/1?subject=s&format=serialized",
            "/subjects/a/versions/1?deleted=true&format=serialized");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          404 | {"error_code": 40403, "message": "Schema not found"} | false
          200 | {"schemaType": "PROTOBUF", "schema": "x"}            | false
          200 | {"schema": "{"}                                      | false
          200 | {"schema": "\\"Undefined\\""}                        | false
          404 | {"error_code": 404, "message": "HTTP 404 Not Found"} | true
          404 | <html>no such page</html>                            | true
          401 | {"error_code": 40101, "message": "Unauthorized"}     | true
          403 | {"error_code": 40301, "message": "Denied"}           | true
          429 | {"error_code": 429, "message": "Slow down"}          | true
          500 | {"error_code": 50001, "message": "Store error"}      | true
          200 | {}                                                   | true
          """)
  void onlyAnAnswerAboutTheSchemaCountsAgainstIt(int status, String body, boolean outage) {
    replies.put("/schemas/ids/1", new Reply(status, body));

    assertThatThrownBy(() -> RegistryClient.of(url, Map.of()).source("s", 1).avro())
        .isInstanceOf(outage ? RegistryUnavailableException.class : UnusableSchemaException.class);
  }

  @Test
  void aForbiddenSchemaCountsAgainstItsRecordOnlyWhileTheSubjectCanBeRead() {
    var denied = new Reply(403, "{\"error_code\": 40301, \"message\": \"Denied\"}");
    replies.put("/schemas/ids/1", denied);
    replies.put("/subjects/s/versions/latest", denied);
    replies.put("/subjects/s/versions", denied);
    RegistryClient client = RegistryClient.of(url, Map.of());
    assertThatThrownBy(() -> client.source("s", 1).avro())
        .isInstanceOf(RegistryUnavailableException.class);

    replies.put("/subjects/s/versions/latest", version(1, "\"int\""));
    assertThatThrownBy(() -> client.source("s", 1).avro())
        .isInstanceOf(UnusableSchemaException.class)
        .hasMessage("the registry forbids this user schema id 1: Denied");
    assertThatThrownBy(() -> client.idOf("s", Gap.getClassSchema()))
        .isInstanceOf(UnusableSchemaException.class);
  }

  @Test
  void anIdIsAskedForInItsSubjectsContextAndReferencesStayThere() {
    var outer =
        PlainJson.mapper().createObjectNode().put("subject", ":.eu:a").put("schema", "\"int\"");
    outer.putArray("references").addObject().put("subject", "inner").put("version", 1);
    replies.put("/schemas/ids/1", new Reply(200, outer.toString()));
    replies.put("/subjects/%3A.eu%3Ainner/versions/1", version(1, "\"int\""));
    RegistryClient client = RegistryClient.of(url, Map.of());
    assertThat(client.source("a", 1).avro().getName()).isEqualTo("int");

    replies.put("/schemas/ids/1", version(1, "\"long\""));
    assertThat(client.source("b", 1).avro().getName()).isEqualTo("long");
    assertThat(client.source("a", 1).avro().getName()).isEqualTo("int");
    assertThat(seen).startsWith("/schemas/ids/1?subject=a").endsWith("/schemas/ids/1?subject=b");
  }

  @Test
  void anOAuthTokenIsKeptUntilItExpiresOrIsRefused() {
    replies.put("/token", new Reply(200, "{\"access_token\": \"old\", \"expires_in\": 0}"));
    replies.put("/schemas/ids/1", version(1, "\"int\""));
    replies.put("/schemas/ids/2", new Reply(401, "{\"error_code\": 40101}"));
    RegistryClient client = RegistryClient.of(url, oauth());

    client.source("a", 1).avro();
    replies.put("/token", new Reply(200, "{\"access_token\": \"new\", \"expires_in\": 3600}"));
    client.source("b", 1).avro();
    assertThatThrownBy(() -> client.source("c", 2).avro())
        .isInstanceOf(RegistryUnavailableException.class);

    String grant = "/token Basic aWQ6c2VjcmV0 grant_type=client_credentials&scope=a%20b";
    assertThat(seen)
        .containsExactly(
            grant,
            "/schemas/ids/1?subject=a Bearer old lsrc-1 pool-1",
            grant,
            "/schemas/ids/1?subject=b Bearer new lsrc-1 pool-1",
            "/schemas/ids/2?subject=c Bearer new lsrc-1 pool-1",
            grant,
            "/schemas/ids/2?subject=c Bearer new lsrc-1 pool-1");
  }

  @Test
  void aFailedGrantRejectsNoRecordAndShowsNoSecret() {
    replies.put("/token", new Reply(200, "access_token=hidden"));
    assertThatThrownBy(() -> RegistryClient.of(url, oauth()).source("s", 1).avro())
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining("token endpoint")
        .hasMessageNotContaining("hidden");

    Map<String, String> settings = new HashMap<>(oauth());
    settings.remove("bearer.auth.client.secret");
    assertThatThrownBy(() -> RegistryClient.of(url, settings))
        .hasMessage("OAuth needs the registry setting bearer.auth.client.secret");
    settings.remove("bearer.auth.credentials.source");
    assertThatThrownBy(() -> RegistryClient.of(url, settings)).hasMessageContaining("no effect");
  }

  @Test
  void aLatestVersionThatLacksFieldsIsReplacedByAWholeOne() {
    Schema whole = TaskRequest.getClassSchema();
    RegistryClient client = RegistryClient.of(url, Map.of());
    replies.put("/subjects/s/versions", new Reply(200, "{\"id\": 9}"));
    replies.put("/subjects/s/versions/latest", version(1, PortableSchemas.text(whole)));
    client.keepLatest("s", whole);
    assertThat(seen).hasSize(1);

    String smaller = PortableSchemas.text(whole).replace("\"name\":\"tokens\"", "\"name\":\"x\"");
    replies.put("/subjects/s/versions/latest", version(2, smaller));
    client.keepLatest("s", whole);

    String body = seen.getLast().substring("/subjects/s/versions ".length());
    Schema registered = new Schema.Parser().parse(PlainJson.parse(body).path("schema").asText());
    assertThat(FieldPaths.missing(whole, registered)).isEmpty();
    assertThat(registered.getObjectProp("muster.replaces.version")).isEqualTo(2);
    RegistryClient reader = RegistryClient.of(url, Map.of("auto.register.schemas", "false"));
    assertThatThrownBy(() -> reader.keepLatest("s", whole))
        .hasMessage("the latest version of s lacks budget.tokens");
  }

  @Test
  void refusedConnectionIsAnOutage() {
    server.stop(0);

    assertThatThrownBy(() -> RegistryClient.of(url, Map.of()).source("s", 1).avro())
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining(url);
  }

  @Test
  void nextAddressIsTriedWhenOneIsDown() {
    replies.put("/second/schemas/ids/1", new Reply(200, "{\"schema\": \"\\\"int\\\"\"}"));

    assertThat(
            RegistryClient.of(url + "," + url + "/second", Map.of())
                .source("s", 1)
                .avro()
                .getName())
        .isEqualTo("int");
  }

  @Test
  void wrongSettingIsNamedAndCredentialsAreNeverShown() {
    assertThatThrownBy(() -> RegistryClient.of(url, Map.of("basic.auth.userinfo", "u:secret")))
        .hasMessageContaining("did you mean 'basic.auth.user.info'");
    assertThatThrownBy(() -> RegistryClient.of("http://u:secret@127.0.0.1", Map.of()))
        .hasMessageNotContaining("secret");
    assertThatThrownBy(() -> RegistryClient.of("registry:8081", Map.of()))
        .hasMessageContaining("must look like");
  }

  private Map<String, String> oauth() {
    return Map.of(
        "bearer.auth.credentials.source", "OAUTHBEARER",
        "bearer.auth.issuer.endpoint.url", url + "/token",
        "bearer.auth.client.id", "id",
        "bearer.auth.client.secret", "secret",
        "bearer.auth.scope", "a b",
        "bearer.auth.logical.cluster", "lsrc-1",
        "bearer.auth.identity.pool.id", "pool-1");
  }

  private static Reply version(int number, String schema) {
    var body = PlainJson.mapper().createObjectNode().put("version", number).put("schema", schema);
    return new Reply(200, body.toString());
  }

  private void answer(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    Headers headers = exchange.getRequestHeaders();
    seen.add(
        Stream.of(
                exchange.getRequestURI().toString(),
                headers.getFirst("Authorization"),
                headers.getFirst("target-sr-cluster"),
                headers.getFirst("Confluent-Identity-Pool-Id"),
                body)
            .filter(Objects::nonNull)
            .collect(joining(" "))
            .strip());
    Reply reply = replies.getOrDefault(exchange.getRequestURI().getRawPath(), new Reply(503, "{}"));
    byte[] bytes = reply.body().getBytes(UTF_8);
    exchange.sendResponseHeaders(reply.status(), bytes.length);
    try (var out = exchange.getResponseBody()) {
      out.write(bytes);
    }
  }
}
