package dev.muster.schemas.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.common.InvalidInputException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutboundHttpTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      https://api.test/v1         | ''                | secure:3128
      http://api.test/v1          | ''                | plain:80
      http://localhost:8080       | ''                | direct
      http://127.8.0.1            | ''                | direct
      http://[::1]:8080           | ''                | direct
      http://127.0.0.1.test       | ''                | plain:80
      https://API.corp.test       | a.test, corp.test | direct
      https://corp.test           | .corp.test        | direct
      https://a.corp.test         | *.corp.test       | direct
      https://notcorp.test        | corp.test         | secure:3128
      https://corp.test           | corp.test:443     | direct
      https://corp.test:8443      | corp.test:443     | secure:3128
      http://192.0.2.77           | 192.0.2.64/26     | direct
      http://192.0.2.7            | 192.0.2.64/26     | plain:80
      https://api.test            | *                 | direct
      """)
  void choosesTheProxyBySchemeAndHost(URI target, String noProxy, String expected) {
    var http =
        new OutboundHttp(
            Map.of(
                "HTTPS_PROXY", "http://secure:3128/",
                "http_proxy", "plain",
                "HTTP_PROXY", "overruled",
                "NO_PROXY", noProxy));

    assertThat(
            http.proxyAddress(target)
                .map(proxy -> proxy.getHostString() + ":" + proxy.getPort())
                .orElse("direct"))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"socks5://ann:hunter2@proxy:1080", "http://ann:hunter2 @proxy"})
  void namesAVariableThatItCannotUseWithoutItsValue(String value) {
    var http = new OutboundHttp(Map.of("HTTPS_PROXY", value));

    assertThatThrownBy(() -> http.request(URI.create("https://api.test")))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("HTTPS_PROXY")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void onlyTheProxyIsShownItsPassword() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String login = exchange.getRequestHeaders().getFirst("Proxy-Authorization");
          seen.add(exchange.getRequestURI() + " " + login);
          exchange.sendResponseHeaders(204, -1);
          exchange.close();
        });
    server.start();
    String place = "127.0.0.1:" + server.getAddress().getPort();
    var http = new OutboundHttp(Map.of("HTTP_PROXY", "http://ann:p%40ss@" + place));
    try (HttpClient client = http.client().build()) {
      for (String url : List.of("http://api.test/far", "http://" + place + "/near")) {
        client.send(http.request(URI.create(url)).build(), BodyHandlers.discarding());
      }
    } finally {
      server.stop(0);
    }

    assertThat(seen).containsExactly("http://api.test/far Basic YW5uOnBAc3M=", "/near null");
  }
}
