package dev.muster.worker.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.muster.client.Artifacts;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerOutageTest {
  @Test
  void aWriteOutlastsEveryTimeoutOfTheProducer() throws IOException {
    try (var broker = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      String address = "127.0.0.1:" + broker.getLocalPort();
      Map<String, String> impatient = Map.of("bootstrap.servers", address, "max.block.ms", "1");
      var connection =
          new Connection(new Namespace("muster"), impatient, RegistryClient.inMemory());
      var reads = new Reads(URI.create("http://" + address), null, () -> false);
      try (var transport = new KafkaTransport(connection, reads)) {
        Future<Position> write =
            transport.append(
                JournalEntry.newBuilder()
                    .setRef(new AttemptRef("t", 1L, 1))
                    .setBody(new Fence())
                    .build());
        for (int connects = 0; connects < 5; connects++) {
          broker.accept().close();
        }

        assertThat(write).isNotDone();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 3", "502, 3", "503, 3", "403, 1"})
  void anArtifactWaitsForAStoreThatIsDownButNotForOneThatRefuses(int status, int expected)
      throws IOException {
    var requests = new AtomicInteger();
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.getRequestBody().readAllBytes();
            boolean up = requests.incrementAndGet() >= 3;
            if (up || status > 0) {
              exchange.sendResponseHeaders(up ? 201 : status, 0);
              exchange.getResponseBody().write("{\"ref\":\"stored\"}".getBytes(UTF_8));
            }
          }
        });
    server.start();
    try {
      URI address = URI.create("http://127.0.0.1:" + server.getAddress().getPort());
      var store = new StackArtifacts(Artifacts.at(address, null), () -> false);

      Throwable refusal = catchThrowable(() -> store.put(new byte[] {1}));

      assertThat(requests).hasValue(expected);
      assertThat(refusal != null).isEqualTo(status == 403);
    } finally {
      server.stop(0);
    }
  }

  @Test
  void aReadGivesUpOnlyOnAStackThatIsUp() throws InterruptedException {
    var hasLease = new AtomicBoolean();
    var nanos = new AtomicLong();
    var window = new RetryWindow(hasLease::get, nanos::get);

    nanos.addAndGet(Duration.ofHours(5).toNanos());
    assertThat(window.awaitRetry()).isTrue();
    hasLease.set(true);
    nanos.addAndGet(Duration.ofSeconds(119).toNanos());
    assertThat(window.awaitRetry()).isTrue();
    nanos.addAndGet(Duration.ofSeconds(1).toNanos());
    assertThat(window.awaitRetry()).isFalse();
  }
}
