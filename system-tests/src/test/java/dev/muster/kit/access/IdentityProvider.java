package dev.muster.kit.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jose4j.jwk.JsonWebKeySet;
import org.jose4j.jwk.RsaJsonWebKey;
import org.jose4j.jwk.RsaJwkGenerator;
import org.jose4j.jws.JsonWebSignature;
import org.jose4j.lang.JoseException;

/** An OIDC provider on loopback: discovery, keys, and tokens that a test asks for. */
public final class IdentityProvider implements AutoCloseable {
  final List<RsaJsonWebKey> keys = new CopyOnWriteArrayList<>();
  final AtomicInteger fetches = new AtomicInteger();
  final Map<String, String> discovery = new HashMap<>();
  private final HttpServer server;

  public IdentityProvider() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    discovery.putAll(Map.of("issuer", issuer(), "jwks_uri", issuer() + "/keys"));
    serve("/realm/.well-known/openid-configuration", () -> json(discovery));
    serve(
        "/realm/keys",
        () -> {
          fetches.incrementAndGet();
          return new JsonWebKeySet(keys).toJson();
        });
    rotate();
    server.start();
  }

  String issuer() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/realm";
  }

  /** What makes a stack take its tokens. */
  public Map<String, String> environment() {
    return Map.of("MUSTER_OIDC_ISSUER", issuer(), "MUSTER_OIDC_AUDIENCE", "muster");
  }

  /** Signs with a new key from now on, and still publishes the earlier ones. */
  public void rotate() {
    try {
      RsaJsonWebKey key = RsaJwkGenerator.generateJwk(2048);
      key.setKeyId(UUID.randomUUID().toString());
      keys.add(key);
    } catch (JoseException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A token for two days, with these claims besides or in place of the usual ones. */
  public String token(Map<String, ?> claims) {
    return token(claims, signature -> {});
  }

  String token(Map<String, ?> claims, Consumer<JsonWebSignature> otherwise) {
    long expiry = Instant.now().getEpochSecond() + 2 * 24 * 3600;
    var all =
        new HashMap<String, Object>(
            Map.of("iss", issuer(), "aud", "muster", "sub", "u-17", "exp", expiry));
    all.putAll(claims);
    var signature = new JsonWebSignature();
    signature.setPayload(json(all));
    signature.setHeader("typ", "at+jwt");
    signature.setAlgorithmHeaderValue("RS256");
    signature.setKeyIdHeaderValue(keys.getLast().getKeyId());
    signature.setKey(keys.getLast().getPrivateKey());
    otherwise.accept(signature);
    try {
      return signature.getCompactSerialization();
    } catch (JoseException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private static String json(Object value) {
    return PlainJson.mapper().valueToTree(value).toString();
  }

  private void serve(String path, Supplier<String> body) {
    server.createContext(
        path,
        exchange -> {
          try (exchange) {
            byte[] bytes = body.get().getBytes(UTF_8);
            exchange.sendResponseHeaders(200, bytes.length);
            exchange.getResponseBody().write(bytes);
          }
        });
  }
}
