package dev.muster.kernel.replay;

import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Report;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Walks from a claim in a report, through the children that passed it on, to the calls behind it.
 */
public final class Provenance {
  /** Where reports and journals are kept. */
  public interface Records {
    Optional<Report> report(String taskId);

    Optional<Recording> journal(String taskId);
  }

  /** One stop on the way. */
  public sealed interface Link {}

  /** A fact in a task's report, and what it rests on. */
  public record Claimed(Report report, Fact fact, List<Link> restsOn) implements Link {}

  /** A child's whole report, and the calls that the child made. */
  public record Reported(Report report, List<Link> restsOn) implements Link {}

  /** A journalled step, where a walk ends. */
  public record Observed(String id, Recording journal, Committed step) implements Link {}

  /** Evidence that is not there, or no longer. */
  public record Missing(String id) implements Link {}

  private final Records records;
  private final Map<String, Optional<Recording>> journals = new HashMap<>();
  private final Set<String> path = new HashSet<>();

  public Provenance(Records records) {
    this.records = records;
  }

  public Link walk(Report report, Fact fact) {
    return new Claimed(report, fact, fact.getEvidence().stream().map(this::follow).toList());
  }

  private Link follow(String id) {
    if (!path.add(id)) {
      return new Missing(id);
    }
    int hash = id.lastIndexOf('#');
    Optional<Link> link =
        hash < 0 ? Optional.empty() : within(id.substring(0, hash), id.substring(hash + 1));
    Link found =
        link.or(() -> records.report(id).map(this::whole)).orElseGet(() -> new Missing(id));
    path.remove(id);
    return found;
  }

  private Optional<Link> within(String task, String place) {
    if (place.matches("\\d{1,9}")) {
      return journal(task)
          .flatMap(
              journal ->
                  journal
                      .step(Integer.parseInt(place))
                      .map(step -> new Observed(task + "#" + place, journal, step)));
    }
    return records
        .report(task)
        .flatMap(report -> fact(report, place).map(fact -> walk(report, fact)));
  }

  /** A fact that its agent did not name goes by its place: f1, f2 and so on. */
  public static Optional<Fact> fact(Report report, String id) {
    List<Fact> facts = report.getFacts();
    return IntStream.range(0, facts.size())
        .filter(
            i -> id.equals(facts.get(i).getId().isEmpty() ? "f" + (i + 1) : facts.get(i).getId()))
        .mapToObj(facts::get)
        .findFirst();
  }

  private Link whole(Report report) {
    Stream<Link> calls =
        journal(report.getTaskId()).stream()
            .flatMap(
                journal ->
                    journal.steps().stream()
                        .filter(
                            step ->
                                step.getStep().getKind() == StepKind.TOOL
                                    || step.getStep().getKind() == StepKind.STEP)
                        .map(
                            step ->
                                new Observed(
                                    report.getTaskId() + "#" + step.getStep().getNumber(),
                                    journal,
                                    step)));
    return new Reported(report, calls.toList());
  }

  private Optional<Recording> journal(String task) {
    return journals.computeIfAbsent(task, records::journal);
  }
}
