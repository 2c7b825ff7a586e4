package dev.muster.system;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What a chaos run left behind, and the promises that it breaks.
 *
 * @param requests those that Kafka acknowledged
 * @param reportsWritten what a consumer sees that does not ask for committed records only
 * @param notes the lines of each file that {@link ChaosAgents} writes
 * @param relayed what went into a trigger and came out of it
 * @param rows what the ledgers serve in the end, as {@link ChaosAgents#WRITTEN} notes it
 */
record Evidence(
    List<TaskRequest> requests,
    List<Event> decisions,
    List<Report> reports,
    List<Report> reportsWritten,
    Map<String, List<String>> notes,
    Relayed relayed,
    Set<String> rows) {
  static final int SLOTS = 48;
  static final int SLOTS_PER_RUN = 12;

  /** The values of each key, in their order. The agent between gives its input back. */
  record Relayed(Map<String, List<String>> records, Map<String, List<String>> results) {}

  List<String> violations() {
    return Stream.of(
            oneReportEach(), abortedReports(), limits(), budgets(), payments(), ledgers(), order())
        .flatMap(List::stream)
        .toList();
  }

  private List<String> oneReportEach() {
    Map<String, Long> counts =
        count(reports.stream().map(report -> nameOf(report.getTaskId(), report.getGeneration())));
    requests.forEach(request -> counts.putIfAbsent(request.getTaskId(), 0L));
    for (Event event : decisions) {
      if (event.getBody() instanceof Accepted) {
        counts.putIfAbsent(event.getTaskId(), 0L);
      } else if (event.getBody() instanceof Dispatch dispatch && dispatch.getGeneration() > 1) {
        counts.putIfAbsent(nameOf(event.getTaskId(), dispatch.getGeneration()), 0L);
      }
    }
    return counts.entrySet().stream()
        .filter(each -> each.getValue() != 1)
        .map(each -> each.getKey() + " has " + each.getValue() + " reports")
        .toList();
  }

  private List<String> abortedReports() {
    Set<Report> committed = new HashSet<>(reports);
    return reportsWritten.stream()
        .filter(report -> !committed.contains(report))
        .map(report -> report.getTaskId() + " has an aborted report unlike its committed one")
        .toList();
  }

  /** A task holds a slot from its dispatch until it moves on or ends. */
  private List<String> limits() {
    List<String> found = new ArrayList<>();
    Map<String, String> runByTask = new HashMap<>();
    for (Event event : decisions) {
      switch (event.getBody()) {
        case Dispatch dispatch -> {
          if (runByTask.put(event.getTaskId(), event.getRunId()) != null) {
            found.add(event.getTaskId() + " was dispatched while it ran");
          }
          long ofRun = runByTask.values().stream().filter(event.getRunId()::equals).count();
          if (runByTask.size() > SLOTS || ofRun > SLOTS_PER_RUN) {
            found.add(event.getTaskId() + " was dispatched beyond a limit");
          }
        }
        case Moved moved when moved.getPhase() != Phase.RUNNING ->
            runByTask.remove(event.getTaskId());
        case Report report -> runByTask.remove(report.getTaskId());
        default -> {}
      }
    }
    return found;
  }

  private List<String> budgets() {
    Map<String, Long> calls = count(notes.get(ChaosAgents.SPENT).stream());
    return requests.stream()
        .filter(
            root ->
                calls.getOrDefault(root.getTaskId(), 0L) * ChaosAgents.TOKENS
                    > root.getBudget().getTokens())
        .map(root -> root.getTaskId() + " spent more than its budget")
        .toList();
  }

  private List<String> payments() {
    Map<String, Long> paid = count(notes.get(ChaosAgents.PAID).stream());
    Stream<String> twice =
        Stream.of(paid, count(notes.get(ChaosAgents.ROWS_PAID).stream()))
            .flatMap(payers -> payers.entrySet().stream())
            .filter(payer -> payer.getValue() > 1)
            .map(payer -> payer.getKey() + " paid twice");
    Stream<String> never =
        succeeded("clerk")
            .filter(report -> !paid.containsKey(report.getTaskId()))
            .map(report -> report.getTaskId() + " succeeded without paying");
    return Stream.concat(twice, never).toList();
  }

  private List<String> ledgers() {
    Set<String> expected = new HashSet<>(notes.get(ChaosAgents.WRITTEN));
    succeeded("clerk")
        .forEach(
            report ->
                expected.add(
                    report.getLabels().getOrDefault("muster.ledger", report.getRunId())
                        + " "
                        + report.getTaskId()));
    expected.removeAll(rows);
    return expected.stream().map(row -> "the ledger lost " + row).toList();
  }

  private List<String> order() {
    return Stream.concat(relayed.records().keySet().stream(), relayed.results().keySet().stream())
        .distinct()
        .filter(key -> !Objects.equals(relayed.records().get(key), relayed.results().get(key)))
        .map(
            key ->
                "the key %s has the records %s and the results %s"
                    .formatted(key, relayed.records().get(key), relayed.results().get(key)))
        .toList();
  }

  private Stream<Report> succeeded(String agent) {
    return reports.stream()
        .filter(
            report -> report.getAgent().equals(agent) && report.getStatus() == Status.SUCCEEDED);
  }

  private static String nameOf(String task, int generation) {
    return generation == 1 ? task : task + " in generation " + generation;
  }

  private static Map<String, Long> count(Stream<String> values) {
    return values.collect(groupingBy(Function.identity(), TreeMap::new, counting()));
  }
}
