package dev.muster.client;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Repeated;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches the scheduler's answers to the requests that wait for them. */
final class OpenTickets {
  private final Map<String, List<Ticket>> byTask = new ConcurrentHashMap<>();

  Ticket open(String taskId, String inputHash) {
    var ticket = new Ticket(taskId, inputHash);
    byTask.merge(
        taskId, List.of(ticket), (old, one) -> Stream.concat(old.stream(), one.stream()).toList());
    var unused = ticket.report().whenComplete((report, failure) -> forget(ticket));
    return ticket;
  }

  /** Decisions are keyed by task, so those of other requesters need not be decoded. */
  boolean awaits(@Nullable String key) {
    return key != null && byTask.containsKey(key);
  }

  void answer(Event event) {
    switch (event.getBody()) {
      case Accepted accepted ->
          asking(event.getTaskId(), accepted.getInputHash())
              .forEach(ticket -> ticket.accepted().complete(true));
      case Repeated repeated ->
          asking(event.getTaskId(), repeated.getInputHash())
              .forEach(ticket -> settle(ticket, false, repeated.getReport()));
      case Report report ->
          asking(report.getTaskId(), report.getInputHash())
              .forEach(ticket -> settle(ticket, true, report));
      default -> {}
    }
  }

  /** A rejection names the very record, since another requester may be using the same id. */
  void reject(Rejection rejection) {
    String taskId = rejection.getTaskId();
    for (Ticket ticket : taskId == null ? all() : byTask.getOrDefault(taskId, List.of())) {
      var unused =
          ticket.published.thenAccept(
              sent -> {
                if (sent.topic().equals(rejection.getTopic())
                    && sent.partition() == rejection.getPartition()
                    && sent.offset() == rejection.getOffset()) {
                  ticket.fail(new RejectedException(rejection));
                }
              });
    }
  }

  void failAll(MusterException failure) {
    all().forEach(ticket -> ticket.fail(failure));
  }

  private static void settle(Ticket ticket, boolean isNew, @Nullable Report report) {
    // In this order, whoever wakes on the acceptance already finds the report.
    if (report != null) {
      ticket.report().complete(report);
    }
    ticket.accepted().complete(isNew);
  }

  private List<Ticket> asking(@Nullable String taskId, String inputHash) {
    List<Ticket> tickets = taskId == null ? List.of() : byTask.getOrDefault(taskId, List.of());
    return tickets.stream().filter(ticket -> ticket.inputHash.equals(inputHash)).toList();
  }

  private List<Ticket> all() {
    return byTask.values().stream().flatMap(List::stream).toList();
  }

  private void forget(Ticket ticket) {
    byTask.computeIfPresent(
        ticket.taskId,
        (id, tickets) -> {
          List<Ticket> rest = tickets.stream().filter(each -> !each.equals(ticket)).toList();
          return rest.isEmpty() ? null : rest;
        });
  }
}
