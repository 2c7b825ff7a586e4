package dev.muster.models;

import static dev.muster.models.ModelFixtures.config;
import static dev.muster.models.ModelFixtures.failure;
import static dev.muster.models.ModelFixtures.model;
import static dev.muster.models.ModelFixtures.prompt;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a call finds its server, and what it carries there. */
class ModelEndpointTest {
  @TempDir Path folder;

  @Test
  void headersAndAQueryAreSentButNeverShown() {
    Turn echo = Turn.raw(400, "Refused team-secret and query/secret for 2026-01");
    try (var server = ScriptedServer.playing(Provider.ANTHROPIC, echo)) {
      ObjectNode entry =
          server
              .config()
              .put("base_url", server.url() + "/?api-version=2026-01&code=query%2Fsecret");
      entry.putObject("headers").put("X-Team", "Token team-secret").put("Anthropic-Version", "new");

      assertThat(failure(model(entry)))
          .hasMessageEndingWith("/v1 answered 400: Refused [redacted] and [redacted] for 2026-01");
      assertThat(server.lastHead().getRequestURI())
          .hasToString("/v1/messages?api-version=2026-01&code=query%2Fsecret");
      assertThat(server.lastHead().getRequestHeaders().get("X-Team"))
          .containsExactly("Token team-secret");
      assertThat(server.lastHead().getRequestHeaders().get("anthropic-version"))
          .containsExactly("new");
      assertThat(config(entry).toString()).doesNotContain("secret");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "openai,0123,api-key",
    "openai,eyJ0,Authorization",
    "anthropic,0123,x-api-key",
    "anthropic,eyJ0,Authorization"
  })
  void azureGetsAKeyByNameAndATokenAsBearer(String provider, String key, String header) {
    var endpoint =
        new ModelEndpoint(
            config(
                "{provider: "
                    + provider
                    + ", name: m, base_url: 'https://a.services.ai.azure.com'}"),
            Map.of());

    assertThat(endpoint.request(endpoint.address("/x"), key).build().headers().firstValue(header))
        .get()
        .asString()
        .endsWith(key);
  }

  @Test
  void anthropicGetsACommandsTokenAsBearer() {
    var endpoint =
        new ModelEndpoint(
            config("{provider: anthropic, name: m, api_key_command: [cat]}"), Map.of());

    assertThat(endpoint.request(endpoint.address("/x"), "t").build().headers().map())
        .containsEntry("Authorization", List.of("Bearer t"))
        .doesNotContainKey("x-api-key");
  }

  @Test
  void aCommandIsAskedForANewKeyOnlyWhenTheOldOneIsRefused() throws Exception {
    Path key = Files.writeString(folder.resolve("key"), "expired\n");
    try (var server = ScriptedServer.playing(Provider.OPENAI, Turn.say("In."))) {
      ObjectNode entry = server.config().without("api_key_env");
      entry.putArray("api_key_command").add("cat").add(key.toString());
      Model model = model(entry);
      assertThat(failure(model).kind()).isEqualTo(Kind.CREDENTIALS);

      Files.writeString(key, ScriptedServer.KEY + "\n");
      assertThat(model.complete(prompt()).text()).isEqualTo("In.");

      Files.delete(key);
      assertThat(model.complete(prompt()).text()).isEqualTo("In.");
      assertThat(server.requests()).hasSize(4);
      assertThat(failure(model(entry)))
          .hasMessageContaining("api_key_command cat ended with status 1");
    }
  }

  @Test
  void aCallGoesThroughTheEnvironmentsProxy() throws Exception {
    try (var proxy = ScriptedServer.playing(Provider.OPENAI, Turn.say("Through."))) {
      var environment =
          Map.of("MODEL_KEY", ScriptedServer.KEY, "HTTP_PROXY", proxy.url().getAuthority());

      model(proxy.config().put("base_url", "http://models.test/v1"), environment)
          .complete(prompt());

      assertThat(proxy.lastHead().getRequestURI())
          .hasToString("http://models.test/v1/chat/completions");
    }
  }

  @ParameterizedTest
  @CsvSource({"false,TLS with", "true,through the proxy"})
  void aFailedHandshakeOrTunnelCostsNothing(boolean proxied, String words) throws Exception {
    try (var plain = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var answering = new FutureTask<>(() -> answerInPlainText(plain));
      Thread.startVirtualThread(answering);
      String place = "127.0.0.1:" + plain.getLocalPort();
      String entry =
          "{provider: openai, name: m, base_url: 'https://%s'}"
              .formatted(proxied ? "models.test" : place);

      ModelException failure = failure(model(entry, Map.of("HTTPS_PROXY", place)));

      answering.get().close();
      assertThat(failure).hasMessageContaining(words);
      assertThat(failure.isUnreachable()).isTrue();
      assertThat(failure.kind().maybeBilled()).isFalse();
    }
  }

  /** Leaves the connection open: the JDK can take a hang-up for the end of the handshake. */
  private static Socket answerInPlainText(ServerSocket server) throws IOException {
    Socket client = server.accept();
    assertThat(client.getInputStream().read(new byte[1 << 16])).isPositive();
    client
        .getOutputStream()
        .write("HTTP/1.1 502 No\r\nContent-Length: 0\r\n\r\n".getBytes(StandardCharsets.UTF_8));
    return client;
  }
}
