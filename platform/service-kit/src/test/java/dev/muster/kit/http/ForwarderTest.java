package dev.muster.kit.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class ForwarderTest {
  @Test
  void aReplyKeepsItsRetryAfter() throws IOException {
    HttpServer peer = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    peer.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().add("Retry-After", "10");
          exchange.sendResponseHeaders(503, -1);
          exchange.close();
        });
    peer.start();
    try {
      String address = "http://127.0.0.1:" + peer.getAddress().getPort();

      HttpResponse<?> reply = new Forwarder().send(HttpRequest.GET("/hooks/a"), address, "peer");

      assertThat(reply.code()).isEqualTo(503);
      assertThat(reply.header("Retry-After")).isEqualTo("10");
    } finally {
      peer.stop(0);
    }
  }
}
