package dev.muster.schemas.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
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
          CONNECT_TIMEOUT,
          READ_TIMEOUT);

  private final List<String> urls;
  private final Map<String, String> values = new HashMap<>();
  private final Map<String, String> tls = new HashMap<>();
  private @Nullable SSLSocketFactory sockets;

  RegistrySettings(String urls, Map<String, String> settings) {
    this.urls = Arrays.stream(urls.split(",", -1)).map(RegistrySettings::checkedUrl).toList();
    settings.forEach(this::take);
    allow(AUTO_REGISTER, "true|false");
    allow(BASIC_SOURCE, "USER_INFO");
    allow(BEARER_SOURCE, "STATIC_TOKEN");
    allow(CONNECT_TIMEOUT, "[1-9]\\d{0,8}");
    allow(READ_TIMEOUT, "[1-9]\\d{0,8}");
  }

  List<String> urls() {
    return urls;
  }

  boolean autoRegister() {
    return Boolean.parseBoolean(values.getOrDefault(AUTO_REGISTER, "true"));
  }

  /** Not the JDK's newer client, whose start and stop add half a second to a command. */
  HttpURLConnection open(String url) throws IOException {
    var http = (HttpURLConnection) URI.create(url).toURL().openConnection();
    http.setConnectTimeout(Integer.parseInt(values.getOrDefault(CONNECT_TIMEOUT, "5000")));
    http.setReadTimeout(Integer.parseInt(values.getOrDefault(READ_TIMEOUT, "10000")));
    http.setInstanceFollowRedirects(false);
    authorization().ifPresent(value -> http.setRequestProperty("Authorization", value));
    if (!tls.isEmpty() && http instanceof HttpsURLConnection https) {
      https.setSSLSocketFactory(sockets());
    }
    return http;
  }

  private Optional<String> authorization() {
    Base64.Encoder base64 = Base64.getEncoder();
    return Optional.ofNullable(values.get(USER_INFO))
        .map(user -> "Basic " + base64.encodeToString(user.getBytes(UTF_8)))
        .or(() -> Optional.ofNullable(values.get(TOKEN)).map(token -> "Bearer " + token));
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
