package dev.muster.schemas.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Builds clients and requests that honour {@code HTTPS_PROXY}, {@code HTTP_PROXY} and {@code
 * NO_PROXY}, which the JDK does not read. Loopback is never proxied.
 */
public final class OutboundHttp {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
  private static final int HTTP_PORT = 80;

  /** A client costs a thread, so there is one for each environment, made on first use. */
  private static final Map<Map<String, String>, HttpClient> SHARED = new ConcurrentHashMap<>();

  private final Map<String, String> environment;
  private final DirectHosts direct;

  public OutboundHttp(Map<String, String> environment) {
    this.environment = environment;
    this.direct = new DirectHosts(variable("no_proxy").map(environment::get).orElse(""));
  }

  /** A client that follows no redirect, which could carry a key to another host. */
  public HttpClient.Builder client() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .connectTimeout(CONNECT_TIMEOUT)
        .proxy(new Selector());
  }

  /** Sends with the shared client, and returns once the headers are there. */
  public HttpResponse<InputStream> send(HttpRequest request)
      throws IOException, InterruptedException {
    return SHARED
        .computeIfAbsent(environment, unused -> client().build())
        .send(request, HttpResponse.BodyHandlers.ofInputStream());
  }

  /**
   * A request with the proxy's password, if it has one. An authenticator on the client would also
   * take over the server's own 401.
   *
   * @throws InvalidInputException if the proxy's variable holds no usable address
   */
  public HttpRequest.Builder request(URI target) {
    HttpRequest.Builder request = HttpRequest.newBuilder(target);
    proxy(target)
        .map(URI::getUserInfo)
        .map(login -> Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
        .ifPresent(login -> request.header("Proxy-Authorization", "Basic " + login));
    return request;
  }

  /** The host and port of the proxy that the environment names for an address, if any. */
  public Optional<InetSocketAddress> proxyAddress(URI target) {
    return proxy(target)
        .map(
            proxy ->
                InetSocketAddress.createUnresolved(
                    proxy.getHost(), proxy.getPort() < 0 ? HTTP_PORT : proxy.getPort()));
  }

  private Optional<URI> proxy(URI target) {
    return direct.contains(target)
        ? Optional.empty()
        : variable(target.getScheme() + "_proxy").map(this::address);
  }

  /** Which spelling is set. The lower case comes first, as with curl. */
  private Optional<String> variable(String name) {
    return Stream.of(name.toLowerCase(Locale.ROOT), name.toUpperCase(Locale.ROOT))
        .filter(spelling -> !environment.getOrDefault(spelling, "").isBlank())
        .findFirst();
  }

  /** The error leaves out the value, which may hold a password. */
  private URI address(String variable) {
    String value = environment.getOrDefault(variable, "").strip();
    String problem = variable + " must be an address such as http://proxy.example.org:3128";
    try {
      URI proxy = new URI(value.contains("://") ? value : "http://" + value);
      if (proxy.getHost() == null || !"http".equalsIgnoreCase(proxy.getScheme())) {
        throw new InvalidInputException(problem);
      }
      return proxy;
    } catch (URISyntaxException e) {
      throw new InvalidInputException(problem);
    }
  }

  /** Where the environment names no proxy, the JVM's own settings apply. */
  private final class Selector extends ProxySelector {
    @Override
    public List<Proxy> select(URI target) {
      return direct.contains(target)
          ? List.of(Proxy.NO_PROXY)
          : proxyAddress(target)
              .map(address -> List.of(new Proxy(Proxy.Type.HTTP, address)))
              .orElseGet(() -> ProxySelector.getDefault().select(target));
    }

    @Override
    public void connectFailed(URI target, SocketAddress proxy, IOException problem) {}
  }
}
