package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.routes.ApiClient.JsonReply;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads committed state from the stack, and waits out outages and lag. */
public final class Reads {

  private static final Duration REPLY_TIME = Duration.ofSeconds(30);

  private static final int MOST_AT_ONCE = 32;

  private final ApiClient api;
  private final Semaphore connections = new Semaphore(MOST_AT_ONCE, true);
  private final BooleanSupplier hasLease;

  /** While {@code hasLease} is false the stack is out of reach, and no read gives up. */
  public Reads(URI server, @Nullable String token, BooleanSupplier hasLease) {
    this.hasLease = hasLease;
    this.api = ApiClient.at(server, token, REPLY_TIME);
  }

  /**
   * Asks until the reply is ready. The attempt halts if that takes too long.
   *
   * @param path from the route catalogue, for something that exists or soon will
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
    var window = new RetryWindow(hasLease, System::nanoTime);
    String problem;
    do {
      connections.acquire();
      try {
        JsonReply reply = api.call(body == null ? "GET" : "POST", path, body);
        problem = "HTTP " + reply.status() + " " + Texts.brief(reply.text(), 300);
        if (reply.status() == 200 || finalErrors.contains(reply.status())) {
          JsonNode json = PlainJson.mapper().readTree(reply.text());
          if (ready.test(json)) {
            return json;
          }
        } else if (reply.status() == 401 || reply.status() == 403) {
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
        ErrorClass.TRANSIENT, "The worker could not read " + api + path + ": " + problem);
  }
}
