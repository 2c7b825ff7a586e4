package dev.muster.gateway;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.client.Artifacts;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import io.micronaut.context.ApplicationContext;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Who gets in, on the routes that need no broker. */
class AccessIT {
  private static final String READER = "reader-secret-0123456789";
  private static final String SUBMITTER = "submitter-secret-0123456789";

  private static TestGateway local;
  private static TestGateway guarded;

  @BeforeAll
  static void start(@TempDir Path artifacts) {
    var connection = new Connection(Namespace.DEFAULT, Map.of(), RegistryClient.inMemory());
    String tokens = "viewer:read:" + READER + "\nci:submit:" + SUBMITTER;
    local = new TestGateway(connection, artifacts, Map.of());
    guarded = new TestGateway(connection, artifacts, Map.of("muster.tokens", tokens));
  }

  @AfterAll
  static void stop() {
    local.close();
    guarded.close();
  }

  @Test
  void withoutTokensOnlyLoopbackNamesAreAnswered() throws IOException {
    assertThat(statusWithHost(local, "localhost:7700")).isEqualTo(200);
    assertThat(statusWithHost(local, "[::1]")).isEqualTo(200);
    assertThat(statusWithHost(local, "rebound.example")).isEqualTo(403);
    assertThat(statusWithHost(local, "127.0.0.1.rebound.example")).isEqualTo(403);
  }

  @Test
  void withoutTokensOnlyTheServersOwnPageMayCall() throws Exception {
    String own = local.server().toString();

    assertThat(local.call("GET", "/api/v1/stack", "", "Origin", own).status()).isEqualTo(200);
    for (String origin : new String[] {"https://page.example", "http://127.0.0.1:1", "null"}) {
      var reply = local.call("POST", "/api/v1/runs/r/stop", "", "Origin", origin);
      assertThat(reply.status()).as(origin).isEqualTo(403);
      assertThat(reply.message()).contains("no page but its own");
    }
  }

  @Test
  void withoutTokensAnAddressThatOthersReachIsRefusedBeforeAnythingListens() {
    assertThatThrownBy(() -> ApplicationContext.run(Map.of("micronaut.server.host", "0.0.0.0")))
        .hasStackTraceContaining("set MUSTER_TOKENS first");
  }

  @Test
  void tokenNamesItsPrincipalAndAllowsOnlyItsRoles() throws Exception {
    String[] reader = {"Authorization", "Bearer " + READER};

    assertThat(guarded.call("GET", "/api/v1/stack", "").status()).isEqualTo(401);
    assertThat(guarded.call("GET", "/api/v1/stack", "", "Authorization", "Bearer x").status())
        .isEqualTo(401);
    assertThat(guarded.call("GET", "/api/v1/stack", "", reader).body().path("principal").asText())
        .isEqualTo("viewer");
    assertThat(guarded.call("POST", "/api/v1/runs/r/stop", "", reader).message())
        .isEqualTo("This needs the role operate, which viewer lacks.");
    assertThat(guarded.call("GET", "/nowhere", "").status()).isEqualTo(401);
    assertThat(guarded.call("GET", "/health", "").status()).isEqualTo(200);
  }

  @Test
  void artifactIsStoredBySubmitterAndReadBackByReader() {
    byte[] content = new byte[24 * 1024 * 1024];
    new Random(1).nextBytes(content);
    Artifacts submitter = Artifacts.at(guarded.server(), SUBMITTER);

    String reference = submitter.put(content);

    assertThat(reference).isEqualTo("sha256:" + Hashes.sha256(content));
    assertThat(submitter.put(content)).isEqualTo(reference);
    assertThat(Hashes.sha256(Artifacts.at(guarded.server(), READER).get(reference)))
        .isEqualTo(Hashes.sha256(content));
    assertThatThrownBy(() -> submitter.get(reference)).hasStackTraceContaining("role read");
  }

  @Test
  void emptyMissingAndMalformedArtifactsAreToldApart() throws Exception {
    Artifacts artifacts = Artifacts.at(local.server(), null);

    assertThat(artifacts.get(artifacts.put(new byte[0]))).isEmpty();
    assertThatThrownBy(() -> artifacts.get("sha256:" + "0".repeat(64)))
        .hasMessageContaining("There is no artifact");
    assertThat(local.call("GET", "/api/v1/artifacts/sha256:..%2Fincoming", "").status())
        .isEqualTo(400);
  }

  private static int statusWithHost(TestGateway gateway, String host) throws IOException {
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), gateway.server().getPort())) {
      String request = "GET /api/v1/stack HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(US_ASCII));
      var reply = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
      return Integer.parseInt(reply.readLine().split(" ", 3)[1]);
    }
  }
}
