package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.muster.infra.Ports;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.secured.BasicOAuthBearerToken;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A broker that demands a token, and forbids some topic settings, as managed services do. */
@Tag("cluster")
class ManagedKafkaIT {
  private static final String SIGNATURE = ".signed";
  private static final String LOGIN =
      """
      security.protocol=SASL_PLAINTEXT
      sasl.mechanism=OAUTHBEARER
      sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
      """;

  @TempDir static Path folder;
  private static Fleet fleet;
  private static HttpServer issuer;

  /** Gives tokens as a vendor's login class does, and checks them for the broker. */
  public static final class Tokens implements AuthenticateCallbackHandler {
    @Override
    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
      var token =
          new BasicOAuthBearerToken(
              "vendor" + SIGNATURE, Set.of(), System.currentTimeMillis() + 3_600_000, "team", 0L);
      switch (callbacks[0]) {
        case OAuthBearerTokenCallback login -> login.token(token);
        case OAuthBearerValidatorCallback check when check.tokenValue().endsWith(SIGNATURE) ->
            check.token(token);
        default -> throw new UnsupportedCallbackException(callbacks[0]);
      }
    }

    @Override
    public void configure(
        Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {}

    @Override
    public void close() {}
  }

  /** Forbids two settings everywhere, and in the namespace {@code strict} a third. */
  public static final class Policy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata topic) {
      Set<String> given = topic.configs().keySet();
      if (given.contains("max.compaction.lag.ms")
          || given.contains("segment.ms")
          || (topic.topic().startsWith("strict.") && given.contains("cleanup.policy"))) {
        throw new PolicyViolationException("Not on this cluster.");
      }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
  }

  @BeforeAll
  static void start() throws IOException {
    issuer = HttpServer.create(new InetSocketAddress(Ports.LOOPBACK, 0), 0);
    issuer.createContext(
        "/token",
        exchange -> {
          try (exchange) {
            String claims =
                "{\"sub\":\"team\",\"exp\":%d}".formatted(Instant.now().getEpochSecond() + 3600);
            String token = base64("{\"alg\":\"RS256\"}") + "." + base64(claims) + SIGNATURE;
            exchange.sendResponseHeaders(200, 0);
            exchange
                .getResponseBody()
                .write(("{\"access_token\":\"" + token + "\"}").getBytes(UTF_8));
          }
        });
    issuer.start();
    String settings =
        """
        listener.security.protocol.map=CLIENT:SASL_PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
        sasl.enabled.mechanisms=OAUTHBEARER
        listener.name.client.oauthbearer.sasl.jaas.config=\
        org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;
        listener.name.client.oauthbearer.sasl.server.callback.handler.class=%s
        create.topic.policy.class.name=%s
        """;
    fleet =
        Fleet.start(
            folder,
            1,
            settings.formatted(Tokens.class.getName(), Policy.class.getName()),
            List.of());
    Folders.write(
        folder.resolve("oauth.properties"),
        LOGIN
            + """
            sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
            sasl.oauthbearer.token.endpoint.url=http://127.0.0.1:%d/token
            sasl.oauthbearer.client.credentials.client.id=team
            sasl.oauthbearer.client.credentials.client.secret=only-for-this-test
            """
                .formatted(issuer.getAddress().getPort()));
  }

  @AfterAll
  static void stop() {
    issuer.stop(0);
    if (fleet != null) {
      fleet.close();
    }
  }

  @Test
  void withOAuthTopicsAreCreatedWithoutTheSettingsThatAreForbidden() {
    Result applied = apply("oauth", Map.of()).expectExit(0);
    assertThat(applied.out()).contains("oauth.scheduler-state-changelog");
    assertThat(applied.err()).contains("does not allow max.compaction.lag.ms");
  }

  @Test
  void noTopicIsCreatedWhereAForbiddenSettingWouldLoseState() {
    Folders.write(
        folder.resolve("strict.properties"), Folders.read(folder.resolve("oauth.properties")));
    assertThat(apply("strict", Map.of()).expectExit(1).err())
        .contains(
            "strict.scheduler-state-changelog needs cleanup.policy=compact, but the cluster would give it delete");
  }

  @Test
  void aLoginClassComesFromTheFolderOfJars() throws IOException {
    String handler = Tokens.class.getName();
    Folders.write(
        folder.resolve("vendor.properties"),
        LOGIN + "sasl.login.callback.handler.class=" + handler);
    Path jars = Files.createDirectory(folder.resolve("more jars"));
    Map<String, String> environment = Map.of("MUSTER_JARS", jars.toString());
    Result without = apply("vendor", environment);
    assertThat(without.exitCode()).isNotZero();
    assertThat(without.err()).contains(handler);

    PluginJar.write(jars.resolve("login.jar"), ManagedKafkaIT.class);
    assertThat(apply("vendor", environment).expectExit(0).out()).contains("vendor.requests");
  }

  /** Applies the topics of the namespace {@code name}, with the client settings of that name. */
  private static Result apply(String name, Map<String, String> environment) {
    fleet.use(
        role -> List.of("--namespace", name, "--kafka-properties", name + ".properties"),
        environment);
    try (var process = fleet.command("admin", "topics", "apply")) {
      return process.awaitExit();
    }
  }

  private static String base64(String text) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(text.getBytes(UTF_8));
  }
}
