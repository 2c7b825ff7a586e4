package dev.muster.trigger.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.IntNode;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.Report;
import dev.muster.trigger.Snippets;
import dev.muster.trigger.webhook.HookTarget;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WebhookSinkTest {
  private final List<String> ids = new CopyOnWriteArrayList<>();
  private volatile int status = 500;
  private volatile String retryAfter = "0";
  private volatile CompletableFuture<Boolean> answer = CompletableFuture.completedFuture(true);
  private Instant now = Instant.EPOCH;
  private HttpServer server;
  private WebhookSink sink;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          ids.add(exchange.getRequestHeaders().getFirst("webhook-id"));
          exchange.getRequestBody().readAllBytes();
          answer.join();
          exchange.getResponseHeaders().add("Retry-After", retryAfter);
          exchange.sendResponseHeaders(status, -1);
          exchange.close();
        });
    server.start();
    String to = "secret_env: S, webhook: 'http://127.0.0.1:" + server.getAddress().getPort() + "'";
    var settings = Snippets.node(to, Map.of("S", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"));
    sink = new WebhookSink(HookTarget.read(settings), () -> now);
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void resultIsTriedForEverUnderOneIdAndAResumedTasksUnderAnother() {
    for (int day = 0; day < 10; day++) {
      assertFails("HTTP 500");
      now = now.plus(Duration.ofDays(1));
    }
    status = 200;
    deliver(1);
    deliver(2);

    assertThat(ids).hasSize(12).noneMatch(id -> id.contains("."));
    assertThat(ids.subList(0, 11)).containsOnly(ids.getFirst()).doesNotContain(ids.getLast());
  }

  @Test
  void waitGrowsToAMinute() {
    for (int tries = 0; tries < 8; tries++) {
      now = now.plusSeconds(60);
      assertFails("HTTP 500");
    }

    assertWaits(Duration.ofSeconds(29), Duration.ofSeconds(60));
  }

  @Test
  void receiverIsLeftAloneAsItAsksForUpToAnHour() {
    status = 429;
    retryAfter = "300";
    assertFails("HTTP 429");
    retryAfter = "999999";
    assertWaits(Duration.ofSeconds(299), Duration.ofSeconds(300));
    status = 410;
    retryAfter = "0";
    assertWaits(Duration.ofMinutes(59), Duration.ofHours(1));
    assertWaits(Duration.ofMinutes(59), Duration.ofHours(1));
  }

  @Test
  void resultThatIsRefusedForTenMinutesMakesWayForTheNext() {
    status = 422;
    assertFails("HTTP 422");
    now = now.plus(Duration.ofMinutes(9));
    assertFails("HTTP 422");
    now = now.plus(Duration.ofMinutes(2));

    assertThatThrownBy(() -> deliver(1)).isInstanceOf(InvalidInputException.class);
    assertThatThrownBy(() -> deliver(2)).isExactlyInstanceOf(IllegalStateException.class);
  }

  @Test
  void lateAnswerToOneResultDoesNotCountForAnother() {
    status = 200;
    answer = new CompletableFuture<>();
    while (ids.isEmpty()) {
      assertThat(offer(1)).isFalse();
    }
    answer.complete(true);

    deliver(2);

    assertThat(ids).hasSize(2).doesNotHaveDuplicates();
  }

  private void assertWaits(Duration longerThan, Duration atMost) {
    Instant failedAt = now;
    int tries = ids.size();
    now = failedAt.plus(longerThan);
    assertThat(offer(1)).isFalse();
    assertThat(ids).hasSize(tries);
    now = failedAt.plus(atMost);
    assertFails("HTTP " + status);
  }

  private void assertFails(String cause) {
    assertThatThrownBy(() -> deliver(1))
        .isExactlyInstanceOf(IllegalStateException.class)
        .hasMessageEndingWith(cause);
  }

  /** An offer gives a post half a second, which a busy machine can miss. */
  private void deliver(int generation) {
    int offers = 0;
    while (!offer(generation)) {
      assertThat(++offers).isLessThan(100);
    }
  }

  private boolean offer(int generation) {
    Report report = Report.newBuilder().setTaskId("t.1").setGeneration(generation).build();
    return sink.offer(
        new TriggerResult(report, new Triggered()), new IntNode(1), new ArrayList<>());
  }
}
