package dev.muster.memory.wiring;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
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
import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Queries of the master records. Ids are parameters, since a person may choose any text as one. */
@Controller
@Requires(property = MemoryWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class MemoryReads {
  private final MemoryService service;

  MemoryReads(MemoryService service) {
    this.service = service;
  }

  @Serves(Route.MEMORY_RECORDS)
  HttpResponse<byte[]> records(Query asked) {
    List<Memory> page =
        service.read(
            user(asked), userRecords -> userRecords.memories(asked.text("after"), asked.limit()));
    return Replies.page("memories", page, asked.limit(), Memory::getId);
  }

  @Serves(Route.MEMORY_HISTORY)
  HttpResponse<byte[]> history(Query asked) {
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
  @Serves(Route.MEMORY_REVIEW)
  HttpResponse<byte[]> review(Query asked) {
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

  @Serves(Route.MEMORY_EVIDENCE)
  HttpResponse<byte[]> evidence(Query asked) {
    Evidence evidence =
        service.read(
            user(asked), userRecords -> found(userRecords.evidence(id(asked)), "evidence", asked));
    return Replies.json(evidence);
  }

  @Serves(Route.MEMORY_TRACES)
  HttpResponse<byte[]> traces(Query asked) {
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

  @Serves(Route.MEMORY_RECEIPT)
  HttpResponse<byte[]> receipt(Query asked) {
    return Replies.json(service.receipt(user(asked), id(asked), asked.number("offset")));
  }

  @Serves(Route.MEMORY_INDEX)
  HttpResponse<byte[]> index(Query asked) {
    return Replies.json(service.status(user(asked)));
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
