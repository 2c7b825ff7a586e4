package dev.muster.worker.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads committed state from the stack, and waits out outages and lag. */
public final class Reads implements AutoCloseable {

  private static final Duration REPLY_TIME = Duration.ofSeconds(30);

  private static final int MOST_AT_ONCE = 32;

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(5))
          .build();
  private final Semaphore connections = new Semaphore(MOST_AT_ONCE, true);
  private final String base;
  private final BooleanSupplier hasLease;
  private final @Nullable String token;

  /** While {@code hasLease} is false the stack is out of reach, and no read gives up. */
  public Reads(URI server, @Nullable String token, BooleanSupplier hasLease) {
    this.hasLease = hasLease;
    this.base = server.toString().replaceAll("/+$", "") + "/api/v1/";
    this.token = token;
  }

  /**
   * Asks until the reply is ready. The attempt halts if that takes too long.
   *
   * @param path below {@code /api/v1/}, for something that exists or soon will
   */
  public JsonNode get(String path, Predicate<JsonNode> ready) throws InterruptedException {
    return ask(path, null, ready, Set.of());
  }

  /**
   * Reads what may not exist, and is then empty.
   *
   * @throws InvalidInputException if the stack finds fault with the query
   */
  public Optional<JsonNode> find(String path) throws InterruptedException {
    return query(path, null);
  }

  /** Like {@link #find}; a question too long for a URL goes in {@code body}. */
  Optional<JsonNode> query(String path, @Nullable JsonNode body) throws InterruptedException {
    JsonNode reply = ask(path, body, any -> true, Set.of(400, 404));
    if (reply.at("/error/code").asText().equals("bad_request")) {
      throw new InvalidInputException(reply.at("/error/message").asText());
    }
    return reply.has("error") ? Optional.empty() : Optional.of(reply);
  }

  private JsonNode ask(
      String path, @Nullable JsonNode body, Predicate<JsonNode> ready, Set<Integer> finalErrors)
      throws InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(base + path)).timeout(REPLY_TIME);
    if (body != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
    }
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    var window = new RetryWindow(hasLease, System::nanoTime);
    String problem;
    do {
      connections.acquire();
      try {
        HttpResponse<byte[]> reply =
            http.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        problem =
            "HTTP " + reply.statusCode() + " " + Texts.brief(new String(reply.body(), UTF_8), 300);
        if (reply.statusCode() == 200 || finalErrors.contains(reply.statusCode())) {
          JsonNode json = PlainJson.mapper().readTree(reply.body());
          if (ready.test(json)) {
            return json;
          }
        } else if (reply.statusCode() == 401 || reply.statusCode() == 403) {
          throw AttemptAbort.failed(
              ErrorClass.CREDENTIALS, "The stack refused the worker's token: " + problem);
        }
      } catch (IOException e) {
        problem = e.toString();
      } finally {
        connections.release();
      }
    } while (window.awaitRetry());
    throw AttemptAbort.failed(
        ErrorClass.TRANSIENT, "The worker could not read " + base + path + ": " + problem);
  }

  @Override
  public void close() {
    http.shutdownNow();
  }
}
