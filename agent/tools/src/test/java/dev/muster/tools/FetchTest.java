package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FetchTest {
  @TempDir Path folder;
  private HttpServer allowed;
  private HttpServer other;
  private final AtomicInteger otherHits = new AtomicInteger();
  private ToolBench bench;

  @BeforeEach
  void serve() throws IOException {
    allowed = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    other = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    other.createContext(
        "/",
        exchange -> {
          otherHits.incrementAndGet();
          exchange.close();
        });
    route("/page", 200, "Content-Type", "text/html; charset=utf-8");
    route("/moved", 302, "Location", "/page");
    route("/away", 302, "Location", url(other, "/"));
    route("/loop", 302, "Location", "/loop");
    route("/busy", 429, "Retry-After", "7");
    allowed.start();
    other.start();
    bench =
        new ToolBench(
            folder,
            "tools: {fetch: {hosts: ['127.0.0.1:%d']}}".formatted(allowed.getAddress().getPort()));
  }

  @AfterEach
  void stop() {
    allowed.stop(0);
    other.stop(0);
  }

  @Test
  void aPageComesAsTextWithItsFinalAddress() throws Exception {
    ToolResult result = fetch(url(allowed, "/moved"));
    assertThat(result.output().asText()).isEqualTo("Café open");
    assertThat(result.source()).isEqualTo(url(allowed, "/page"));
  }

  @Test
  void neitherACallNorARedirectReachesAnotherHost() throws Exception {
    assertThat(error(fetch(url(other, "/"))).code()).isEqualTo("host_not_allowed");
    assertThat(error(fetch(url(allowed, "/away"))).code()).isEqualTo("host_not_allowed");
    assertThat(otherHits).hasValue(0);
  }

  @Test
  void aPictureComesAsOne() throws Exception {
    byte[] gif = {'G', 'I', 'F', '8', '9', 'a', 1, 0};
    allowed.createContext(
        "/chart",
        exchange -> {
          exchange.sendResponseHeaders(200, gif.length);
          exchange.getResponseBody().write(gif);
          exchange.close();
        });
    assertThat(fetch(url(allowed, "/chart")).images())
        .containsExactly(new ToolResult.Image("image/gif", bench.put(gif)));
  }

  @Test
  void aProxyIsUsedAndOpensNoOtherHost() throws Exception {
    bench =
        new ToolBench(
            folder, "tools: {fetch: {hosts: [docs.test]}}", Map.of("HTTP_PROXY", url(allowed, "")));

    assertThat(fetch("http://docs.test/moved").source()).isEqualTo("http://docs.test/page");
    for (String url :
        List.of("http://other.test/page", "http://docs.test/away", url(allowed, "/page"))) {
      assertThat(error(fetch(url)).code()).isEqualTo("host_not_allowed");
    }
    assertThat(otherHits).hasValue(0);
  }

  @Test
  void aRedirectLoopEnds() throws Exception {
    assertThat(error(fetch(url(allowed, "/loop"))).code()).isEqualTo("too_many_redirects");
  }

  @Test
  void aRateLimitIsTransientAndKeepsItsDelay() throws Exception {
    ToolError error = error(fetch(url(allowed, "/busy")));
    assertThat(error.errorClass()).isEqualTo(ErrorClass.TRANSIENT);
    assertThat(error.retryAfter()).hasSeconds(7);
  }

  @Test
  void withoutHostsThereIsNoFetch() {
    assertThat(new ToolBench(folder, "").catalog.whyUnavailable("fetch").orElseThrow())
        .contains("tools.fetch.hosts");
  }

  @ParameterizedTest
  @CsvSource({
    "https://A.test/x, true",
    "http://a.test:80/, true",
    "https://x.b.test/, true",
    "https://a.test:8443/, false",
    "https://xb.test/, false",
    "https://a.test.c.test/, false",
    "https://a.test@c.test/, false",
    "ftp://a.test/, false"
  })
  void hostsMatchByWholeNameAndPort(String url, boolean expected) {
    assertThat(new AllowedHosts(List.of("a.test", "*.b.test")).allows(URI.create(url)))
        .isEqualTo(expected);
  }

  private ToolResult fetch(String url) throws Exception {
    return bench.call("fetch", "{'url':'%s'}".formatted(url));
  }

  private void route(String path, int status, String header, String value) {
    allowed.createContext(
        path,
        exchange -> {
          exchange.getResponseHeaders().set(header, value);
          exchange.sendResponseHeaders(status, 0);
          exchange
              .getResponseBody()
              .write("<script>x()</script><h1>Café</h1><p>open".getBytes(UTF_8));
          exchange.close();
        });
  }

  private static String url(HttpServer server, String path) {
    return "http://127.0.0.1:" + server.getAddress().getPort() + path;
  }
}
