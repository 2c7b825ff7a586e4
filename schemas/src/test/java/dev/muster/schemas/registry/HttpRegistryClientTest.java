package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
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
    assertThat(client.schema(7).getName()).isEqualTo("Gap");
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

    assertThat(RegistryClient.of(url, Map.of()).schema(guid).getElementType().getEnumSymbols())
        .containsExactly("A");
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
          429 | {"error_code": 429, "message": "Slow down"}          | true
          500 | {"error_code": 50001, "message": "Store error"}      | true
          200 | {}                                                   | true
          """)
  void onlyAnAnswerAboutTheSchemaCountsAgainstIt(int status, String body, boolean outage) {
    replies.put("/schemas/ids/1", new Reply(status, body));

    assertThatThrownBy(() -> RegistryClient.of(url, Map.of()).schema(1))
        .isInstanceOf(outage ? RegistryUnavailableException.class : UnusableSchemaException.class);
  }

  @Test
  void refusedConnectionIsAnOutage() {
    server.stop(0);

    assertThatThrownBy(() -> RegistryClient.of(url, Map.of()).schema(1))
        .isInstanceOf(RegistryUnavailableException.class)
        .hasMessageContaining(url);
  }

  @Test
  void nextAddressIsTriedWhenOneIsDown() {
    replies.put("/second/schemas/ids/1", new Reply(200, "{\"schema\": \"\\\"int\\\"\"}"));

    assertThat(RegistryClient.of(url + "," + url + "/second", Map.of()).schema(1).getName())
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

  private void answer(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    seen.add(exchange.getRequestHeaders().getFirst("Authorization") + " " + body);
    Reply reply = replies.getOrDefault(exchange.getRequestURI().getRawPath(), new Reply(503, "{}"));
    byte[] bytes = reply.body().getBytes(UTF_8);
    exchange.sendResponseHeaders(reply.status(), bytes.length);
    try (var out = exchange.getResponseBody()) {
      out.write(bytes);
    }
  }
}
