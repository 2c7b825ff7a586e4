package dev.muster.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** One request and its reply, streamed or not. It ends when the server has been silent too long. */
final class Transfer {
  private static final int MAX_REPLY_BYTES = 8 << 20;

  /** An event wraps a few letters in some hundred bytes. */
  private static final int MAX_STREAM_BYTES = 8 * MAX_REPLY_BYTES;

  /** For how many timeouts a server may show that it is alive while its reply stands still. */
  private static final int KEPT_ALIVE = 6;

  private final ModelEndpoint endpoint;
  private final String key;
  private final Duration timeout;
  private volatile boolean sent;
  private volatile boolean answered;
  private volatile long heardAt = System.nanoTime();
  private volatile long advancedAt = System.nanoTime();

  Transfer(ModelEndpoint endpoint, String key, Duration timeout) {
    this.endpoint = endpoint;
    this.key = key;
    this.timeout = timeout;
  }

  /** The reply's body. If it comes as a stream, {@code stream} puts it together. */
  JsonNode post(String path, Map<String, String> headers, JsonNode body, ReplyStream stream)
      throws InterruptedException {
    BodyPublisher bytes = BodyPublishers.ofString(body.toString());
    // The client asks for the body once it has a connection, through any proxy and TLS.
    BodyPublisher noted =
        BodyPublishers.fromPublisher(
            subscriber -> {
              sent = true;
              bytes.subscribe(subscriber);
            },
            bytes.contentLength());
    HttpRequest.Builder request = endpoint.request(endpoint.address(path), key);
    headers.forEach(request::header);
    return await(request.header("Content-Type", "application/json").POST(noted).build(), stream);
  }

  JsonNode get(URI address, ReplyStream stream) throws InterruptedException {
    return await(endpoint.request(address, key).build(), stream);
  }

  private JsonNode await(HttpRequest request, ReplyStream stream) throws InterruptedException {
    // The client's own timeout ends at the headers, and a reply can stall after them.
    FutureTask<JsonNode> reading = new FutureTask<>(() -> read(request, stream));
    Thread.startVirtualThread(reading);
    try {
      while (true) {
        try {
          return reading.get(nanosLeft(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
          if (nanosLeft() <= 0) {
            throw sent
                ? failure(
                    Kind.STALLED, "sent no more of its reply for " + Durations.format(timeout))
                : endpoint.unreachable(e);
          }
        }
      }
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      if (cause instanceof ModelException classified) {
        throw classified;
      }
      if (!sent) {
        throw endpoint.unreachable(cause);
      }
      String why = excerpt(cause.toString());
      throw answered
          ? failure(Kind.LOST, "broke off its reply: " + why)
          : ModelException.unanswered(endpoint + " ended the connection with no reply: " + why);
    } finally {
      reading.cancel(true);
    }
  }

  private long nanosLeft() {
    long now = System.nanoTime();
    return timeout.toNanos() - Math.max(now - heardAt, (now - advancedAt) / KEPT_ALIVE);
  }

  private JsonNode read(HttpRequest request, ReplyStream stream)
      throws IOException, InterruptedException {
    HttpResponse<InputStream> response = endpoint.send(request);
    answered = true;
    heardAt = System.nanoTime();
    boolean streamed =
        response.statusCode() == 200
            && response
                .headers()
                .firstValue("Content-Type")
                .filter(type -> type.toLowerCase(Locale.ROOT).startsWith("text/event-stream"))
                .isPresent();
    try (var in = new Watched(response.body(), streamed ? MAX_STREAM_BYTES : MAX_REPLY_BYTES)) {
      return streamed ? events(response, in, stream) : whole(response, in);
    }
  }

  private JsonNode whole(HttpResponse<?> response, InputStream in) throws IOException {
    String text = new String(in.readAllBytes(), UTF_8);
    if (response.statusCode() != 200) {
      int status = response.statusCode();
      throw refusal(response, ProviderErrors.classify(status, text), status, text);
    }
    if (text.isBlank()) {
      throw failure(Kind.EMPTY, "sent an empty reply");
    }
    JsonNode body = parse(text);
    checkForError(response, body, body.has("choices") || !body.path("output").isEmpty());
    return body;
  }

  private JsonNode events(HttpResponse<?> response, InputStream in, ReplyStream stream)
      throws IOException {
    var events = new ServerEvents(in);
    boolean any = false;
    for (String data = events.next(); data != null; data = events.next()) {
      if (data.equals("[DONE]")) {
        break;
      }
      any = true;
      JsonNode event = parse(data);
      if (!event.path("type").asText().matches("ping|keepalive")) {
        advancedAt = System.nanoTime();
      }
      boolean last = stream.accept(event);
      checkForError(response, event, stream.hasBegun());
      stream.accepted(data);
      if (last) {
        break;
      }
    }
    if (!stream.isWhole()) {
      throw any
          ? failure(Kind.LOST, "ended its stream early")
          : failure(Kind.EMPTY, "sent an empty stream");
    }
    JsonNode body = stream.assemble();
    if (body.toString().length() > MAX_REPLY_BYTES) {
      throw tooLarge(MAX_REPLY_BYTES);
    }
    return body;
  }

  /** An error can follow the status 200, in any of these places. */
  private void checkForError(HttpResponse<?> response, JsonNode json, boolean begun) {
    String error =
        Stream.of("/error", "/0/error", "/choices/0/error", "/response/error")
            .map(json::at)
            .filter(found -> !found.isMissingNode() && !found.isNull())
            .findFirst()
            .map(JsonNode::toString)
            .orElseGet(() -> json.path("type").asText().equals("error") ? json.toString() : "");
    if (!error.isEmpty()) {
      int status = ProviderErrors.statusIn(error);
      throw refusal(
          response, begun ? Kind.LOST : ProviderErrors.classify(status, error), status, error);
    }
  }

  private JsonNode parse(String text) {
    try {
      return PlainJson.parse(text);
    } catch (InvalidInputException e) {
      throw failure(Kind.LOST, "sent a reply that is not JSON: " + excerpt(text));
    }
  }

  private ModelException refusal(HttpResponse<?> response, Kind kind, int status, String body) {
    return new ModelException(
        kind,
        endpoint + " answered " + response.statusCode() + ": " + excerpt(body),
        ProviderErrors.retryAfter(response.headers(), Instant.now()),
        status);
  }

  private ModelException tooLarge(int limit) {
    return failure(Kind.LOST, "sent a reply of more than " + (limit >> 20) + " MiB");
  }

  private ModelException failure(Kind kind, String what) {
    return new ModelException(kind, endpoint + " " + what);
  }

  private String excerpt(String text) {
    return endpoint.excerpt(text, key);
  }

  /** Notes when bytes arrive, and refuses too many. Its readers all read in blocks. */
  private final class Watched extends FilterInputStream {
    private final int limit;
    private long count;

    Watched(InputStream in, int limit) {
      super(in);
      this.limit = limit;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int read = super.read(buffer, offset, length);
      heardAt = System.nanoTime();
      count += Math.max(read, 0);
      if (count > limit) {
        throw tooLarge(limit);
      }
      return read;
    }
  }
}
