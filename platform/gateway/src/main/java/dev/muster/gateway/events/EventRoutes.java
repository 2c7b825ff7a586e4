package dev.muster.gateway.events;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.gateway.GatewayRole;
import dev.muster.gateway.erasure.Eraser;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import io.micronaut.context.annotation.Value;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.MediaType;
import io.micronaut.http.annotation.Controller;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** The scheduler's decisions, and one task's journal and deltas, as they happen. */
@GatewayRole
@Controller
final class EventRoutes {
  private static final int MOST_STREAMS = 64;

  private final Connection connection;
  private final Eraser eraser;
  private final String ownUrl;
  private final long replayLimit;
  private final Duration stallLimit;
  private final Semaphore places = new Semaphore(MOST_STREAMS);
  private final ExecutorService threads =
      Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().name("events-", 1).factory());

  EventRoutes(
      Connection connection,
      Eraser eraser,
      @Value("${muster.stack.own-url:}") String ownUrl,
      @Value("${muster.events.replay-limit:200000}") long replayLimit,
      @Value("${muster.events.stall-limit:10s}") Duration stallLimit) {
    this.connection = connection;
    this.eraser = eraser;
    this.ownUrl = ownUrl;
    this.replayLimit = replayLimit;
    this.stallLimit = stallLimit;
  }

  @Serves(Route.EVENTS)
  HttpResponse<Flux<byte[]>> decisions(HttpRequest<?> http) {
    Query query = Query.of(http);
    String run = query.text("run");
    String task = query.text("task");
    DecisionFilter filter = DecisionFilter.of(run, task, query.text("type"));
    return open(
        new Source(
            Topic.DECISIONS,
            null,
            lastSeen(http),
            record ->
                Optional.of(connection.decode(Topic.DECISIONS, record))
                    .filter(event -> !eraser.erased().covers(event))
                    .flatMap(filter::select),
            () -> Snapshots.of(http, ownUrl, run, task),
            filter.deltasOf()));
  }

  @Serves(Route.JOURNAL_EVENTS)
  HttpResponse<Flux<byte[]>> journal(HttpRequest<?> http) {
    String task = Query.of(http).text("task");
    if (task == null) {
      throw ApiException.badRequest("The parameter 'task' is required.");
    }
    Feed entries =
        record ->
            Optional.of(record)
                .filter(each -> task.equals(each.key()))
                .map(each -> connection.decode(Topic.JOURNAL, each))
                .filter(entry -> !eraser.erased().covers(entry.getRef()))
                .map(PlainJson::toTree)
                .map(entry -> new Feed.Item(entry.at("/body/type").asText(), entry));
    return open(
        new Source(
            Topic.JOURNAL,
            task,
            lastSeen(http),
            entries,
            () -> Snapshots.of(http, ownUrl, null, task),
            null));
  }

  @PreDestroy
  void close() {
    threads.shutdownNow();
  }

  private HttpResponse<Flux<byte[]>> open(Source source) {
    // The status line waits for the first event, so a failure before it is still a proper reply.
    Flux<byte[]> events = Flux.create(client -> threads.execute(() -> serve(source, client)));
    return HttpResponse.ok(events)
        .contentType(MediaType.TEXT_EVENT_STREAM_TYPE)
        .header(HttpHeaders.CACHE_CONTROL, "no-store");
  }

  private void serve(Source source, FluxSink<byte[]> client) {
    if (!places.tryAcquire()) {
      client.error(ApiException.unavailable("All " + MOST_STREAMS + " event streams are in use."));
      return;
    }
    try (var reader = new TopicReader(connection, source.topic);
        DeltaFeed deltas =
            source.deltasOf == null ? null : new DeltaFeed(connection, source.deltasOf, eraser)) {
      if (source.key != null) {
        reader.keepPartitionOf(source.key);
      }
      long end = reader.position();
      long wanted = source.lastSeen == null ? end : source.lastSeen + 1;
      reader.seek(Math.max(wanted, end - replayLimit));
      // The state is read after the reader is placed, so nothing falls between the two.
      ObjectNode snapshot =
          PlainJson.mapper()
              .createObjectNode()
              .put("missed", reader.position() != wanted)
              .put("live_from", end)
              .set("state", source.state.get());
      new EventStream(reader, source.feed, deltas, stallLimit, client).run(snapshot);
    } catch (KafkaException e) {
      client.error(ApiException.unavailable("Kafka cannot be read: " + e.getMessage()));
    } finally {
      places.release();
    }
  }

  private static @Nullable Long lastSeen(HttpRequest<?> http) {
    String id =
        http.getHeaders().findFirst("Last-Event-ID").orElse(http.getParameters().get("after"));
    if (id != null && !id.matches("-1|\\d{1,18}")) {
      throw ApiException.badRequest(Spelling.quote(id) + " is not the id of an event.");
    }
    return id == null ? null : Long.valueOf(id);
  }

  private record Source(
      Topic<?> topic,
      @Nullable String key,
      @Nullable Long lastSeen,
      Feed feed,
      Supplier<JsonNode> state,
      @Nullable String deltasOf) {}
}
