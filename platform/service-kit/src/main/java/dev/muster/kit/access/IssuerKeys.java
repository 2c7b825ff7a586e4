package dev.muster.kit.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.http.OutboundHttp;
import dev.muster.schemas.http.Trust;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jose4j.jwk.JsonWebKey;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.lang.JoseException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The keys with which an OIDC provider signs, as its discovery document names them. */
final class IssuerKeys {
  /** Keeps made-up tokens from causing a flood of requests to the provider. */
  static final Duration LEAST_BETWEEN_FETCHES = Duration.ofSeconds(5);

  /** After this a key that the provider has withdrawn no longer counts. */
  static final Duration FRESH = Duration.ofMinutes(5);

  /** How long keys count while the provider does not answer. */
  static final Duration USABLE = Duration.ofDays(1);

  private static final Logger LOG = LoggerFactory.getLogger(IssuerKeys.class);
  private static final long FETCH_SECONDS = 10;
  private static final int MOST_BYTES = 1024 * 1024;

  private record Fetched(List<JsonWebKey> keys, Instant at) {}

  private final String issuer;
  private final InstantSource clock;
  private final OutboundHttp outbound;
  private final HttpClient client;
  private final ReentrantLock fetching = new ReentrantLock();
  private volatile Fetched fetched = new Fetched(List.of(), Instant.EPOCH);
  private Instant tried = Instant.EPOCH;

  IssuerKeys(String issuer, Map<String, String> environment, InstantSource clock) {
    this.issuer = issuer;
    this.clock = clock;
    this.outbound = new OutboundHttp(environment);
    HttpClient.Builder builder = outbound.client();
    Trust.caFile(environment).map(Trust::context).ifPresent(builder::sslContext);
    this.client = builder.build();
  }

  /** Whoever can change keys on their way can make any token. */
  static boolean isSafe(String url) {
    String[] parts = url.split("/", -1);
    return url.matches("https?://[\\w.:\\[\\]-]+(/\\S*)?")
        && (parts[0].equals("https:") || Loopback.isName(parts[2]));
  }

  /** The keys for a token that names that key, or none. It may block. */
  List<JsonWebKey> forToken(@Nullable String keyId) {
    boolean known =
        isWithin(USABLE, fetched.at())
            && fetched.keys().stream()
                .anyMatch(key -> keyId == null || keyId.equals(key.getKeyId()));
    if (!known) {
      fetching.lock();
      refreshAndUnlock();
    } else if (!isWithin(FRESH, fetched.at()) && fetching.tryLock()) {
      refreshAndUnlock();
    }
    if (!isWithin(USABLE, fetched.at())) {
      throw ApiException.unavailable(
          "the identity provider's keys cannot be read; the log says why");
    }
    return fetched.keys();
  }

  private boolean isWithin(Duration age, Instant then) {
    return clock.instant().isBefore(then.plus(age));
  }

  private void refreshAndUnlock() {
    try {
      if (!isWithin(LEAST_BETWEEN_FETCHES, tried)) {
        refresh();
        tried = clock.instant();
      }
    } finally {
      fetching.unlock();
    }
  }

  private void refresh() {
    var task = new FutureTask<>(this::fetch);
    Thread.ofVirtual().name("oidc-keys").start(task);
    try {
      fetched = new Fetched(task.get(FETCH_SECONDS, TimeUnit.SECONDS), clock.instant());
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn("Cannot read the keys of {}: {}", issuer, e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      task.cancel(true);
    }
  }

  private List<JsonWebKey> fetch() throws IOException, InterruptedException, JoseException {
    JsonNode provider =
        PlainJson.parse(get(issuer.replaceAll("/$", "") + "/.well-known/openid-configuration"));
    if (!provider.path("issuer").asText().equals(issuer)) {
      throw new IOException("its discovery document names the issuer " + provider.path("issuer"));
    }
    String keys = provider.path("jwks_uri").asText();
    if (!isSafe(keys)) {
      throw new IOException("its jwks_uri is no HTTPS URL: " + keys);
    }
    return new JsonWebKeySet(get(keys)).getJsonWebKeys();
  }

  private String get(String url) throws IOException, InterruptedException {
    HttpResponse<InputStream> reply =
        client.send(
            outbound.request(URI.create(url)).build(), HttpResponse.BodyHandlers.ofInputStream());
    try (InputStream body = reply.body()) {
      if (reply.statusCode() != 200) {
        throw new IOException(url + " answered HTTP " + reply.statusCode());
      }
      return new String(body.readNBytes(MOST_BYTES), UTF_8);
    }
  }
}
