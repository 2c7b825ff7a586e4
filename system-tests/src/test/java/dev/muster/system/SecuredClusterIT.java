package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.errors.AuthorizationException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * SASL over TLS, a user for each role with the planned ACLs and no others, a registry that lets
 * them only read, and tokens on HTTP.
 */
@Tag("cluster")
class SecuredClusterIT {
  private static final String NAMESPACE = "team";
  private static final String PASSWORD = "only-for-this-test";
  private static final List<String> SERVICES =
      List.of("scheduler", "journal", "ledger", "memory", "index", "triggers", "gateway");

  @TempDir static Path folder;
  private static Path config;
  private static Fleet fleet;
  private static Result servedTooEarly;
  private static Result batch;

  @BeforeAll
  static void startAndRunABatch() throws Exception {
    config =
        WordBatch.project(
            folder,
            """
            triggers:
              words: {topic: in, task: {agent: measure, goal: Measure.}, to: {topic: out}}
              ticks: {every: 5s, task: {agent: measure, goal: Measure., input: {word: tick}}}
            """);
    keytool("-genkeypair -keyalg EC -dname CN=test -ext SAN=ip:127.0.0.1");
    keytool("-exportcert -rfc -file ca.pem");
    String keys = folder.resolve("keys.p12").toString();
    fleet = Fleet.start(folder, 1, brokerSettings(keys), List.of(keys, PASSWORD));
    fleet.use(
        SecuredClusterIT::credentials,
        Map.of(
            "MUSTER_TOKENS",
            "t:submit,read,operate,approve:" + PASSWORD,
            "MUSTER_TOKEN",
            PASSWORD));
    servedTooEarly = run("journal", "serve", "journal", "--port", 0, "--data", "early");
    fleet.applyTopics("--acls", "--config", config);
    try (Admin admin = fleet.connection().admin()) {
      var topics = Stream.of("in", "out").map(name -> new NewTopic(name, 1, (short) 1)).toList();
      admin.createTopics(topics).all().get();
    }
    SERVICES.forEach(service -> fleet.serve(service, service, "--config", config));
    fleet.worker("worker");
    fleet.awaitReady();
    batch = ask("requester", "submit", WordBatch.task(folder, "words"), "--wait", "--json");
  }

  @AfterAll
  static void stop() {
    if (fleet != null) {
      fleet.close();
    }
  }

  @Test
  void aRequesterRunsABatchAndAnAuditorChecksIt() {
    WordBatch.assertFinished(batch);
    WordBatch.assertMeasured(ask("requester", "ledger", "export", "words"));
    ask("auditor", "audit", "admission").expectExit(0);
    assertThat(ask("auditor", "doctor").expectExit(0).out())
        .contains("one replica")
        .containsPattern("ok +index");
  }

  @Test
  void theBrokerHoldsExactlyThePlannedAcls() throws Exception {
    List<String> planned =
        Cluster.inThisJvm(
                Stream.of("topics", "plan", "--namespace", NAMESPACE, "--config", config, "--json"))
            .json()
            .stream()
            .filter(line -> line.path("kind").asText().equals("acl"))
            .map(
                acl ->
                    Stream.of("principal", "operation", "resource", "name", "pattern")
                        .map(key -> acl.path(key).asText())
                        .collect(Collectors.joining(" ")))
            .toList();
    try (Admin admin = fleet.connection().admin()) {
      assertThat(admin.describeAcls(AclBindingFilter.ANY).values().get())
          .map(
              acl ->
                  "%s %s %s %s %s"
                      .formatted(
                          acl.entry().principal(),
                          acl.entry().operation(),
                          acl.pattern().resourceType(),
                          acl.pattern().name(),
                          acl.pattern().patternType()))
          .containsExactlyInAnyOrderElementsOf(planned);
    }
  }

  @Test
  void onlyTheSchedulerWritesReportsAndARequesterWritesOnlyRequests() {
    Topic.all().stream()
        .filter(topic -> topic != Topic.REQUESTS)
        .forEach(topic -> assertRefused("requester", topic));
    Stream.of("worker", "gateway", "ledger", "auditor")
        .forEach(role -> assertRefused(role, Topic.REPORTS));
  }

  @Test
  void theAclsCoverCommandsRejectionsAndMemory() throws Exception {
    ask("requester", "limits", "apply", "muster.yaml").expectExit(0);
    ask("requester", "memory", "add", "Invoices go to accounts").expectExit(0);
    assertThat(ask("requester", "memory", "recall", "invoices").out()).contains("accounts");

    Connection requester = fleet.connection("requester");
    try (var producer = requester.producer()) {
      producer.send(new ProducerRecord<>(requester.name(Topic.REQUESTS), new byte[] {1})).get();
    }
    Patience.until(
        "it is rejected",
        () ->
            Cluster.read(requester, Topic.REJECTIONS).stream()
                .anyMatch(rejection -> rejection.getTopic().endsWith("requests")));
  }

  @Test
  void theAclsCoverTriggers() throws IOException {
    try (var producer = fleet.connection().producer()) {
      Stream.of("{", "{\"word\":\"four\"}")
          .forEach(value -> producer.send(new ProducerRecord<>("in", value.getBytes(UTF_8))));
    }

    Patience.until(
        "each trigger has delivered a result",
        () ->
            triggers()
                .valueStream()
                .allMatch(
                    each ->
                        each.path("succeeded").asInt() > 0 && each.path("pending").asInt() == 0));
    ask("requester", "triggers", "pause", "ticks").expectExit(0);
    JsonNode words = triggers().path(1);
    assertThat(words.path("rejected").asInt()).isEqualTo(1);
    assertThat(words.path("problems")).isEmpty();
  }

  @Test
  void aServiceThatMayNotCreateTopicsSaysSo() {
    assertThat(servedTooEarly.expectExit(1).err())
        .contains("could not create team.", "topics apply");
  }

  @Test
  void doctorNamesWrongCredentials() {
    Result result = run("stranger", "doctor").expectExit(1);

    assertThat(result.out()).containsPattern("failed +kafka.*Authentication failed");
    assertThat(result.out()).doesNotContain(PASSWORD);
  }

  private static JsonNode triggers() throws IOException {
    var api = ApiClient.at(fleet.gateway().url(), PASSWORD, Patience.LIMIT);
    return api.call("GET", "triggers", null).json().required("triggers");
  }

  private static void assertRefused(String role, Topic<?> topic) {
    Connection connection = fleet.connection(role);
    try (var producer = connection.producer()) {
      var record = new ProducerRecord<String, byte[]>(connection.name(topic), new byte[] {0});
      assertThatThrownBy(() -> producer.send(record).get(), "%s writes %s", role, topic)
          .hasRootCauseInstanceOf(AuthorizationException.class);
    }
  }

  private static Result ask(String role, Object... args) {
    var server = Stream.of("--server", fleet.gateway().url());
    return run(role, Stream.concat(Stream.of(args), server).toArray());
  }

  private static Result run(String role, Object... args) {
    try (var process = fleet.command(role, args)) {
      return process.awaitExit();
    }
  }

  private static void keytool(String arguments) {
    var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/keytool"));
    command.addAll(List.of((arguments + " -keystore keys.p12 -storepass " + PASSWORD).split(" ")));
    MusterProcess.launch("keytool", folder, Map.of(), command).awaitExit().expectExit(0);
  }

  private static String brokerSettings(String keys) {
    String users =
        Stream.concat(SERVICES.stream(), Stream.of("worker", "requester", "auditor", "admin"))
            .map(role -> "user_%s-%s=\"%s\"".formatted(NAMESPACE, role, PASSWORD))
            .collect(Collectors.joining(" "));
    // Only the broker's own two listeners have anonymous callers.
    return """
        listener.security.protocol.map=CLIENT:SASL_SSL,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
        authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
        super.users=User:ANONYMOUS;User:%s-admin
        ssl.keystore.location=%s
        ssl.keystore.password=%s
        sasl.enabled.mechanisms=PLAIN
        listener.name.client.plain.sasl.jaas.config=\
        org.apache.kafka.common.security.plain.PlainLoginModule required %s;
        """
        .formatted(NAMESPACE, keys, PASSWORD, users);
  }

  /** The files are saved as Windows saves them. */
  private static List<Object> credentials(String role) {
    String trust =
        "\uFEFFssl.truststore.type=PEM\r\nssl.truststore.location=" + folder + "/ca.pem\r\n";
    String kafka =
        """
        security.protocol=SASL_SSL
        sasl.mechanism=PLAIN
        sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
        username="%s-%s" password="%s";
        """
            .formatted(NAMESPACE, role, PASSWORD);
    String registry =
        "auto.register.schemas=false\nbasic.auth.user.info=%s:%s\n"
            .formatted(role.equals("admin") ? "admin" : "reader", PASSWORD);
    return List.of(
        "--namespace=" + NAMESPACE,
        "--kafka-properties=" + once(role + "-kafka.properties", trust + kafka),
        "--registry-properties=" + once(role + "-registry.properties", trust + registry));
  }

  /** A process that is starting may be reading the file. */
  private static Path once(String name, String content) {
    Path file = folder.resolve(name);
    return Folders.read(file).isEmpty() ? Folders.write(file, content) : file;
  }
}
