package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.http.OutboundHttp;
import dev.muster.schemas.http.RetryAfter;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLException;

/**
 * The address that a trigger's results are posted to. Only its origin is ever shown: receivers put
 * credentials in every other part of a URL.
 */
public final class HookTarget {
  /**
   * Why a try failed, in our own words alone.
   *
   * @param status the reply's, or 0 without one
   * @param pause how long the receiver asked to be left alone, or zero
   */
  public record Failure(int status, String cause, Duration pause) {}

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final URI address;
  private final ConfigNode secretEnv;

  private HookTarget(URI address, ConfigNode secretEnv) {
    this.address = address;
    this.secretEnv = secretEnv;
  }

  /** Reads {@code webhook} and {@code secret_env} of a trigger's {@code to}. */
  public static HookTarget read(ConfigNode to) {
    HookSecret.variable(to.get("secret_env"));
    String problem = "must be a URL such as https://example.org/results";
    try {
      var address = new URI(to.get("webhook").json().asText());
      if (address.getHost() == null
          || address.getPort() > 0xffff
          || !String.valueOf(address.getScheme()).matches("https?")) {
        throw to.get("webhook").error(problem);
      }
      return new HookTarget(address, to.get("secret_env"));
    } catch (URISyntaxException quotesTheUrl) {
      throw to.get("webhook").error(problem);
    }
  }

  public HookSecret secret() {
    return HookSecret.readForSigning(secretEnv);
  }

  /** Tries once. The reply's body is never read. */
  public Optional<Failure> post(String id, String json, Map<String, String> headers)
      throws InterruptedException {
    var http = new OutboundHttp(secretEnv.environment());
    String login = address.getUserInfo();
    HttpRequest.Builder request =
        http.request(URI.create(address.toString().replaceFirst("^(\\w+://)[^/?#]*@", "$1")))
            .timeout(PATIENCE)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(json));
    if (login != null) {
      request.header(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }
    headers.forEach(request::header);
    secret().sign(id, Instant.now(), json).forEach(request::header);
    try {
      HttpResponse<InputStream> reply = http.send(request.build());
      reply.body().close();
      int status = reply.statusCode();
      if (status / 100 == 2) {
        return Optional.empty();
      }
      String cause = "HTTP " + status + (status / 100 == 3 ? "; redirects are not followed" : "");
      Duration pause = RetryAfter.of(reply.headers(), Instant.now()).orElse(Duration.ZERO);
      return Optional.of(new Failure(status, cause, pause));
    } catch (IOException e) {
      return Optional.of(new Failure(0, describe(e), Duration.ZERO));
    }
  }

  /** The exception's own message can quote the address or the reply. */
  private static String describe(IOException failure) {
    return switch (failure) {
      case HttpTimeoutException e -> "no answer in time";
      case ConnectException e -> "cannot connect";
      case SSLException e -> "the TLS handshake failed";
      default -> "the connection broke";
    };
  }

  @Override
  public String toString() {
    String port = address.getPort() < 0 ? "" : ":" + address.getPort();
    return address.getScheme() + "://" + address.getHost() + port;
  }
}
