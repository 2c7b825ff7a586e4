package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.http.Trust;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.jspecify.annotations.Nullable;

/** Confluent's client settings, checked. Not a record, whose text would show the credentials. */
final class RegistrySettings {
  private static final String PREFIX = "schema.registry.";
  private static final String AUTO_REGISTER = "auto.register.schemas";
  private static final String BASIC_SOURCE = "basic.auth.credentials.source";
  private static final String USER_INFO = "basic.auth.user.info";
  private static final String BEARER_SOURCE = "bearer.auth.credentials.source";
  private static final String TOKEN = "bearer.auth.token";
  private static final String ISSUER = "bearer.auth.issuer.endpoint.url";
  private static final String CLIENT_ID = "bearer.auth.client.id";
  private static final String CLIENT_SECRET = "bearer.auth.client.secret";
  private static final String SCOPE = "bearer.auth.scope";
  private static final String CLUSTER = "bearer.auth.logical.cluster";
  private static final String POOL = "bearer.auth.identity.pool.id";
  private static final String CONNECT_TIMEOUT = "http.connect.timeout.ms";
  private static final String READ_TIMEOUT = "http.read.timeout.ms";
  private static final ConfigDef TLS = new ConfigDef().withClientSslSupport();
  private static final Set<String> KNOWN =
      Set.of(
          "url",
          AUTO_REGISTER,
          BASIC_SOURCE,
          USER_INFO,
          BEARER_SOURCE,
          TOKEN,
          ISSUER,
          CLIENT_ID,
          CLIENT_SECRET,
          SCOPE,
          CLUSTER,
          POOL,
          CONNECT_TIMEOUT,
          READ_TIMEOUT);

  private final List<String> urls;
  private final Map<String, String> values = new HashMap<>();
  private final Map<String, String> tls = new HashMap<>();
  private final @Nullable OAuthTokens tokens;
  private @Nullable SSLSocketFactory sockets;

  RegistrySettings(String urls, Map<String, String> settings) {
    this.urls = Arrays.stream(urls.split(",", -1)).map(RegistrySettings::checkedUrl).toList();
    settings.forEach(this::take);
    allow(AUTO_REGISTER, "true|false");
    allow(BASIC_SOURCE, "USER_INFO");
    allow(BEARER_SOURCE, "STATIC_TOKEN|OAUTHBEARER");
    allow(CONNECT_TIMEOUT, "[1-9]\\d{0,8}");
    allow(READ_TIMEOUT, "[1-9]\\d{0,8}");
    tokens = oauth();
  }

  List<String> urls() {
    return urls;
  }

  boolean autoRegister() {
    return Boolean.parseBoolean(values.getOrDefault(AUTO_REGISTER, "true"));
  }

  /** Forgets an OAuth token that the registry has refused. False if there is no other to get. */
  boolean discardToken() {
    if (tokens != null) {
      tokens.discard();
    }
    return tokens != null;
  }

  /** A connection to the registry, with the credentials for it. */
  HttpURLConnection open(String url) throws IOException {
    HttpURLConnection http = connect(url);
    String token = tokens != null ? tokens.current() : values.get(TOKEN);
    if (values.containsKey(USER_INFO)) {
      http.setRequestProperty("Authorization", basic(values.get(USER_INFO)));
    } else if (token != null) {
      http.setRequestProperty("Authorization", "Bearer " + token);
    }
    Map.of(CLUSTER, "target-sr-cluster", POOL, "Confluent-Identity-Pool-Id")
        .forEach(
            (key, header) ->
                Optional.ofNullable(values.get(key))
                    .ifPresent(value -> http.setRequestProperty(header, value)));
    return http;
  }

  /** Not the JDK's newer client, whose start and stop add half a second to a command. */
  private HttpURLConnection connect(String url) throws IOException {
    var http = (HttpURLConnection) URI.create(url).toURL().openConnection();
    http.setConnectTimeout(Integer.parseInt(values.getOrDefault(CONNECT_TIMEOUT, "5000")));
    http.setReadTimeout(Integer.parseInt(values.getOrDefault(READ_TIMEOUT, "10000")));
    http.setInstanceFollowRedirects(false);
    if (tls.isEmpty()) {
      Trust.apply(http, null);
    } else if (http instanceof HttpsURLConnection https) {
      https.setSSLSocketFactory(sockets());
    }
    return http;
  }

  private static String basic(String userAndPassword) {
    return "Basic " + Base64.getEncoder().encodeToString(userAndPassword.getBytes(UTF_8));
  }

  private @Nullable OAuthTokens oauth() {
    if (!"OAUTHBEARER".equalsIgnoreCase(values.get(BEARER_SOURCE))) {
      forbid(BEARER_SOURCE + " is not OAUTHBEARER", ISSUER, CLIENT_ID, CLIENT_SECRET, SCOPE);
      return null;
    }
    forbid(BEARER_SOURCE + " is OAUTHBEARER", USER_INFO, TOKEN);
    String issuer = required(ISSUER);
    if (!issuer.matches("https?://[^\\s@/]+(/\\S*)?")) {
      throw new InvalidInputException(
          "the registry setting " + ISSUER + " must look like https://host/oauth2/token");
    }
    String login = basic(required(CLIENT_ID) + ":" + required(CLIENT_SECRET));
    OAuthTokens.Endpoint endpoint =
        () -> {
          HttpURLConnection http = connect(issuer);
          http.setRequestProperty("Authorization", login);
          return http;
        };
    return new OAuthTokens(endpoint, values.get(SCOPE));
  }

  private String required(String key) {
    String value = values.get(key);
    if (value == null) {
      throw new InvalidInputException("OAuth needs the registry setting " + key);
    }
    return value;
  }

  private void forbid(String reason, String... keys) {
    for (String key : keys) {
      if (values.containsKey(key)) {
        throw new InvalidInputException(
            "the registry setting " + key + " has no effect, because " + reason);
      }
    }
  }

  /** Made on first use, because loading the trust store slows commands that never need it. */
  private synchronized SSLSocketFactory sockets() {
    if (sockets == null) {
      try (var factory = new DefaultSslEngineFactory()) {
        factory.configure(TLS.parse(tls));
        sockets = factory.sslContext().getSocketFactory();
      }
    }
    return sockets;
  }

  private void take(String name, String value) {
    String key = name.startsWith(PREFIX) ? name.substring(PREFIX.length()) : name;
    if (TLS.names().contains(key)) {
      tls.put(key, value);
    } else if (KNOWN.contains(key)) {
      values.put(key, value.strip());
    } else {
      Set<String> similar = key.startsWith("ssl.") ? TLS.names() : KNOWN;
      throw new InvalidInputException(Spelling.unknown("registry setting", name, similar));
    }
  }

  private void allow(String key, String pattern) {
    String value = values.get(key);
    if (value != null && !value.matches("(?i)" + pattern)) {
      throw new InvalidInputException(
          "the registry setting " + key + " cannot be " + Spelling.quote(value));
    }
  }

  private static String checkedUrl(String url) {
    String clean = url.strip().replaceAll("/+$", "");
    if (clean.contains("@")) {
      throw new InvalidInputException(
          "the registry's URL appears in messages, so put its credentials in " + USER_INFO);
    }
    try {
      if (new URI(clean).getHost() != null && clean.matches("https?://.*")) {
        return clean;
      }
    } catch (URISyntaxException e) {
      throw new InvalidInputException("the registry's URL is malformed: " + e.getMessage(), e);
    }
    throw new InvalidInputException(
        "the registry's URL must look like https://host:8081, not " + Spelling.quote(url));
  }
}
