package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.client.Artifacts;
import dev.muster.client.MusterClient;
import dev.muster.infra.Ports;
import dev.muster.kit.access.IdentityProvider;
import dev.muster.schemas.http.Trust;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.task.Status;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A stack with a certificate of a private CA, for the name localhost only, and an OIDC provider.
 */
@Tag("cluster")
class HttpsIT {
  private static final String SECRET = "only-for-this-test";

  @TempDir static Path folder;
  private static final IdentityProvider PROVIDER = new IdentityProvider();
  private static final List<MusterProcess> SERVERS = new ArrayList<>();
  private static PrivateCa ca;
  private static List<String> certificate;
  private static URI server;
  private static String brokers;

  @BeforeAll
  static void start() {
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        tools:
          pay: {description: Pays., command: [echo, paid]}
        agents:
          echo: {kind: command, command: [echo, hello], effect: none}
          payer: {kind: command, protocol: jsonl, command: [./payer.sh], tools: [pay]}
        """);
    Folders.write(
        folder.resolve("payer.sh"),
        """
        #!/bin/sh
        read start
        echo '{"type": "tool", "name": "pay", "arguments": {}}'
        read result
        echo '{"type": "report", "status": "SUCCEEDED", "summary": "Paid."}'
        """);
    ca = PrivateCa.createIn(folder);
    certificate = ca.issue("server", "dns:localhost");
    int kafkaPort = Node.freePort();
    brokers = Ports.LOOPBACK + ":" + kafkaPort;
    server = serve("dev", "--kafka-port", kafkaPort);
  }

  @AfterAll
  static void stop() {
    SERVERS.reversed().forEach(MusterProcess::kill);
    PROVIDER.close();
  }

  private static URI serve(Object... command) {
    int port = Node.freePort();
    var environment = new HashMap<>(PROVIDER.environment());
    environment.put("MUSTER_TOKENS", "robot:submit,read,operate:" + SECRET);
    environment.put(Trust.VARIABLE, ca.file().toString());
    Object[] words =
        Stream.of(List.of(command), List.of("--port", port), certificate)
            .flatMap(List::stream)
            .toArray();
    SERVERS.add(MusterProcess.start(folder, environment, words));
    SERVERS.getLast().awaitOutput("is ready at https://");
    return URI.create("https://localhost:" + port);
  }

  private static Map<String, String> as(String token) {
    return Map.of(
        "MUSTER_SERVER", server.toString(),
        "MUSTER_TOKEN", token,
        "MUSTER_CA_FILE", ca.file().toString());
  }

  private static Result muster(Map<String, String> environment, Object... args) {
    try (var process = MusterProcess.start(folder, environment, args)) {
      return process.awaitExit();
    }
  }

  private static ApiClient api(URI at, String token) {
    return ApiClient.at(at, token, Patience.LIMIT).trusting(ca.file());
  }

  private static JsonNode get(String path) throws IOException {
    return api(server, SECRET).call("GET", path, null).json();
  }

  @Test
  void anApprovalNamesThePersonWhoseTokenANewKeySigned() throws IOException {
    Folders.write(folder.resolve("pay.yaml"), "{task_id: pay, agent: payer, goal: Pay.}");
    String reader = PROVIDER.token(Map.of("roles", List.of("read", "submit")));
    try (var submit = MusterProcess.start(folder, as(reader), "submit", "pay.yaml", "--wait")) {
      Patience.until(
          "it waits", () -> !submit.isAlive() || !get("approvals").path("approvals").isEmpty());
      assertThat(submit.isAlive()).as(submit.output()).isTrue();
      String id = get("approvals").at("/approvals/0/id").asText();
      assertThat(muster(as(reader), "approve", id).expectExit(1).err()).contains("u-17 lacks");

      PROVIDER.rotate();
      String ana = PROVIDER.token(Map.of("email", "ana@example.org", "roles", List.of("approve")));
      Patience.until(
          "the new key counts", () -> api(server, ana).call("GET", "stack", null).status() == 200);
      muster(as(ana), "approve", id).expectExit(0);
      submit.awaitExit().expectExit(0);
    }
    Patience.until(
        "the journal names her",
        () -> get("journals/pay").findValuesAsText("principal").contains("ana@example.org"));
    String expired = PROVIDER.token(Map.of("exp", 1));
    assertThat(muster(as(expired), "ps").expectExit(1).err()).contains("The token has expired.");
  }

  @Test
  void anotherHostNameAnUnknownCaAndPlainHttpAreRefused() {
    URI byAddress = URI.create("https://" + Ports.LOOPBACK + ":" + server.getPort());
    assertThatThrownBy(() -> api(byAddress, SECRET).call("GET", "stack", null))
        .isInstanceOf(SSLHandshakeException.class)
        .hasMessageContaining("No subject alternative names matching IP");
    assertThat(Cluster.inThisJvm(Stream.of("ps", "--server", server)).expectExit(1).err())
        .contains("No trusted connection", Trust.VARIABLE);
    URI plain = URI.create("http://localhost:" + server.getPort());
    assertThatThrownBy(() -> api(plain, SECRET).call("GET", "stack", null))
        .isInstanceOf(IOException.class);
  }

  @Test
  void aGatewayAndAWorkerReachTheOtherServicesAndTheRegistry() throws IOException {
    Folders.write(folder.resolve("registry.properties"), "bearer.auth.token=" + SECRET);
    URI gateway =
        serve(
            "serve",
            "gateway",
            "--data=gateway",
            "--peer=scheduler=" + server,
            "--peer=journal=" + server,
            "--bootstrap-servers=" + brokers,
            "--schema-registry-url=" + server + "/registry",
            "--registry-properties=registry.properties");
    Folders.write(
        folder.resolve("far.yaml"),
        "agents: {far: {kind: command, command: [sh, -c, '[ $MUSTER_ATTEMPT = 2 ] || exit 75'], effect: none}}");
    try (var worker = MusterProcess.start(folder, as(SECRET), "worker", "--config", "far.yaml")) {
      worker.awaitOutput("is ready");
      // A second attempt reads the journal over HTTP.
      String request = "{\"task_id\": \"far\", \"agent\": \"far\", \"goal\": \"Go.\"}";
      api(gateway, SECRET).call("POST", "tasks", PlainJson.parse(request));
      Patience.until("it ends", () -> get("tasks/far").toString().contains("ENDED"));
    }
    String person = PROVIDER.token(Map.of("roles", "read"));
    Patience.until(
        "the gateway passes a query on",
        () -> api(gateway, person).call("GET", "tasks/far", null).text().contains("SUCCEEDED"));
    try (var events = api(gateway, SECRET).stream("GET", "events?task=far", null).body()) {
      Stream<String> lines = new BufferedReader(new InputStreamReader(events, UTF_8)).lines();
      assertThat(lines.filter(line -> line.startsWith("data:")).findFirst().orElseThrow())
          .as("the snapshot, for which the gateway calls itself")
          .contains("SUCCEEDED");
    }
  }

  @Test
  void theJavaClientTrustsAFile() throws Exception {
    Artifacts artifacts = Artifacts.at(server, SECRET).trusting(ca.file());
    assertThat(artifacts.get(artifacts.put("größe".getBytes(UTF_8))))
        .asString(UTF_8)
        .isEqualTo("größe");
    var registry =
        Map.of(
            "ssl.truststore.type",
            "PEM",
            "ssl.truststore.location",
            ca.file().toString(),
            "bearer.auth.token",
            SECRET);
    var kafka = Map.of("bootstrap.servers", brokers);
    try (var client = MusterClient.connect("muster", kafka, server + "/registry", registry)) {
      var ticket = client.submit(Scripts.task("java", "java", "echo"));
      assertThat(ticket.report().get().getStatus()).isEqualTo(Status.SUCCEEDED);
    }
  }

  @Test
  void thePythonClientTrustsAFile() {
    Path python = MusterProcess.CHECKOUT.resolve("python/.venv/bin/python");
    assumeTrue(Files.exists(python), "This needs python/make-venv to have run.");
    String program =
        """
        import os, sys
        from muster.client import Client
        registry = {
            "ssl.ca.location": os.environ["MUSTER_CA_FILE"],
            "bearer.auth.credentials.source": "STATIC_TOKEN",
            "bearer.auth.token": os.environ["MUSTER_TOKEN"],
            "bearer.auth.logical.cluster": "muster",
        }
        client = Client(sys.argv[1], os.environ["MUSTER_SERVER"] + "/registry", registry=registry)
        print(client.run({"agent": "echo", "goal": "Say it."}, timeout=180)["output"])
        """;
    var command = List.of(python.toString(), "-c", program, brokers);
    assertThat(
            MusterProcess.launch("python", folder, as(SECRET), command)
                .awaitExit()
                .expectExit(0)
                .out())
        .contains("hello");
  }

  @Test
  void aRenewedCertificateIsServedWithoutARestart() throws IOException {
    ca.issue("renewed", "dns:localhost");
    for (String type : List.of(".key", ".pem")) {
      Files.move(
          folder.resolve("renewed" + type), folder.resolve("server" + type), REPLACE_EXISTING);
    }
    Patience.until("the new certificate is served", () -> servedName().equals("CN=renewed"));
  }

  private static String servedName() throws IOException {
    var sockets = Trust.context(ca.file()).getSocketFactory();
    try (var socket = (SSLSocket) sockets.createSocket(server.getHost(), server.getPort())) {
      return Stream.ofNullable(
              socket.getSession().isValid() ? socket.getSession().getPeerPrincipal() : null)
          .map(Object::toString)
          .findFirst()
          .orElse("");
    }
  }

  @Test
  void aKeyThatIsNotTheCertificatesIsNamed() {
    Result result =
        muster(
            Map.of(),
            "dev",
            "--no-worker",
            "--data=wrong",
            "--port=0",
            "--kafka-port=0",
            "--tls-cert=server.pem",
            "--tls-key=ca.key");
    assertThat(result.expectExit(2).err())
        .contains("ca.key is not the key of the first certificate");
  }
}
