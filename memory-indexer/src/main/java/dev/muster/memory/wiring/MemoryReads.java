package dev.muster.memory.wiring;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.streams.CommittedState;
import dev.muster.memory.store.History;
import dev.muster.memory.store.ReviewQueue;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.request.MemoryCheck;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Queries of the master records. Ids are parameters, since a person may choose any text as one. */
@Controller("/api/v1/memory")
@Requires(property = MemoryWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class MemoryReads {
  private final MemoryService service;

  MemoryReads(MemoryService service) {
    this.service = service;
  }

  @Get("/records")
  HttpResponse<byte[]> records(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "after", "limit");
    List<Memory> page =
        service.read(
            user(asked), userRecords -> userRecords.memories(asked.text("after"), asked.limit()));
    return Replies.page("memories", page, asked.limit(), Memory::getId);
  }

  @Get("/history")
  HttpResponse<byte[]> history(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "id", "after", "limit");
    long before = Objects.requireNonNullElse(asked.number("after"), Long.MAX_VALUE);
    List<MemoryChange> page =
        service.read(
            user(asked),
            userRecords ->
                History.of(
                    userRecords,
                    found(userRecords.resolve(id(asked)), "memory", asked),
                    before,
                    asked.limit()));
    return Replies.page("changes", page, asked.limit(), MemoryChange::getSequence);
  }

  /** With no user, everybody's. With a run, the part that the lead of that run may confirm. */
  @Get("/review")
  HttpResponse<byte[]> review(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "run", "after", "limit");
    String user = asked.text("user");
    String run = asked.text("run");
    Predicate<Memory> wanted =
        memory -> run == null || memory.getScope().equals(new Scope(ScopeLevel.RUN, run));
    CommittedState state = service.state();
    List<Memory> page =
        (user == null
                ? IntStream.range(0, state.partitions())
                : IntStream.of(state.partitionOf(user)))
            .mapToObj(
                partition ->
                    state.read(
                        partition,
                        null,
                        view ->
                            ReviewQueue.page(
                                view, user, asked.text("after"), asked.limit(), wanted)))
            .flatMap(List::stream)
            .sorted(Comparator.comparing(ReviewQueue::key))
            .limit(asked.limit())
            .toList();
    return Replies.page("memories", page, asked.limit(), ReviewQueue::cursor);
  }

  @Get("/evidence")
  HttpResponse<byte[]> evidence(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "id");
    Evidence evidence =
        service.read(
            user(asked), userRecords -> found(userRecords.evidence(id(asked)), "evidence", asked));
    return Replies.json(evidence);
  }

  @Get("/traces")
  HttpResponse<byte[]> traces(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "id", "task", "after", "limit");
    List<RecallTrace> page =
        service.readTraces(
            user(asked),
            userRecords ->
                asked.text("id") == null
                    ? userRecords.traces(asked.text("task"), asked.text("after"), asked.limit())
                    : List.of(found(userRecords.trace(id(asked)), "recall", asked)));
    return asked.text("id") == null
        ? Replies.page("traces", page, asked.limit(), RecallTrace::getId)
        : Replies.page("traces", page, null);
  }

  @Get("/receipts")
  HttpResponse<byte[]> receipt(HttpRequest<?> http) {
    Query asked = Query.of(http, "user", "id", "offset");
    return Replies.json(service.receipt(user(asked), id(asked), asked.number("offset")));
  }

  @Get("/index")
  HttpResponse<byte[]> index(HttpRequest<?> http) {
    return Replies.json(service.status(user(Query.of(http, "user"))));
  }

  private static String user(Query asked) {
    return Objects.requireNonNullElse(asked.text("user"), MemoryCheck.DEFAULT_USER);
  }

  private static String id(Query asked) {
    String id = asked.text("id");
    if (id == null) {
      throw ApiException.badRequest("the parameter id is required");
    }
    return id;
  }

  private static <T> T found(@Nullable T value, String what, Query asked) {
    if (value == null) {
      throw ApiException.notFound(
          "the user %s has no %s %s"
              .formatted(Spelling.quote(user(asked)), what, Spelling.quote(id(asked))));
    }
    return value;
  }
}
