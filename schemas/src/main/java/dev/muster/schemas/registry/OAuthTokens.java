package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.muster.schemas.common.Urls;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Access tokens by OAuth's client credentials grant, each used for most of its life. */
final class OAuthTokens {
  /** Opens a connection to the token endpoint that carries the client's credentials. */
  interface Endpoint {
    HttpURLConnection open() throws IOException;
  }

  private static final long USUAL_LIFE_SECONDS = 300;
  private static final long LONGEST_LIFE_SECONDS = Duration.ofDays(1).toSeconds();

  private final Endpoint endpoint;
  private final String form;
  private @Nullable String token;
  private long renewAt;

  OAuthTokens(Endpoint endpoint, @Nullable String scope) {
    this.endpoint = endpoint;
    form = "grant_type=client_credentials" + (scope == null ? "" : "&scope=" + Urls.escape(scope));
  }

  synchronized String current() throws IOException {
    if (token == null || System.nanoTime() - renewAt >= 0) {
      JsonNode answer = ask();
      long life = answer.path("expires_in").asLong(USUAL_LIFE_SECONDS);
      Duration use = Duration.ofSeconds(Math.clamp(life, 0, LONGEST_LIFE_SECONDS));
      renewAt = System.nanoTime() + use.toNanos() / 5 * 4;
      token = answer.path("access_token").asText();
    }
    return token;
  }

  synchronized void discard() {
    token = null;
  }

  /** No message quotes the answer, which may hold a token. */
  private JsonNode ask() throws IOException {
    HttpURLConnection http = endpoint.open();
    http.setRequestProperty("Content-Type", "application/x-www-form-urlencoded");
    http.setRequestProperty("Accept", "application/json");
    http.setDoOutput(true);
    http.getOutputStream().write(form.getBytes(UTF_8));
    int status = http.getResponseCode();
    if (status != HttpURLConnection.HTTP_OK) {
      http.disconnect();
      throw new IOException(
          "the token endpoint answered HTTP " + status + "; check the client id, secret and scope");
    }
    JsonNode answer;
    try (InputStream body = http.getInputStream()) {
      answer = new ObjectMapper().readTree(body);
    } catch (IOException e) {
      throw new IOException("the token endpoint's answer could not be read as JSON");
    }
    if (!answer.path("access_token").asText().matches("\\p{Graph}+")) {
      throw new IOException("the token endpoint's answer has no usable access_token");
    }
    return answer;
  }
}
