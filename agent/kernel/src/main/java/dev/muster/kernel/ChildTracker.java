package dev.muster.kernel;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIdentityInfo;
import com.fasterxml.jackson.annotation.ObjectIdGenerators;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A lead's children and the gaps that they left, as plain state. */
final class ChildTracker {
  /** A gap that two follow-ups did not close is not worth a third. */
  private static final int MAX_FOLLOW_UPS = 2;

  private static final int MAX_GAPS_PER_CHILD = 20;
  private static final int GOAL_TOKENS = 60;

  /** One child, under a name that is short enough for a model to repeat. */
  @JsonIdentityInfo(generator = ObjectIdGenerators.PropertyGenerator.class, property = "label")
  static final class Child {
    String label;
    String id;
    TaskRequest contract;

    /** The gaps that this child was started or resumed to close. */
    List<OpenGap> closes;

    @Nullable Report report;

    /** For a checkpoint. Children and gaps refer to each other, so their fields are set later. */
    @SuppressWarnings("NullAway.Init")
    Child() {}

    Child(String label, String id, TaskRequest contract, List<OpenGap> closes) {
      this.label = label;
      this.id = id;
      this.contract = contract;
      this.closes = closes;
    }

    String describe() {
      return label
          + " ("
          + contract.getAgent()
          + ": "
          + TokenEstimate.shorten(contract.getGoal(), GOAL_TOKENS)
          + ")";
    }
  }

  /** A gap, and what has been done about it. */
  @JsonIdentityInfo(generator = ObjectIdGenerators.PropertyGenerator.class, property = "label")
  static final class OpenGap {
    String label;
    Child child;
    String what;
    String why;
    int followUps;
    boolean delivered;
    List<Child> closers = List.of();

    @SuppressWarnings("NullAway.Init")
    OpenGap() {}

    OpenGap(String label, Child child, Gap gap) {
      this.label = label;
      this.child = child;
      this.what = gap.getWhat();
      this.why = gap.getWhy();
    }

    void assign(List<Child> children) {
      closers = children;
      followUps++;
      delivered = false;
    }

    boolean isClosed() {
      return !closers.isEmpty()
          && closers.stream()
              .allMatch(
                  closer -> closer.report != null && closer.report.getStatus() == Status.SUCCEEDED);
    }

    String describe() {
      return "Gap "
          + label
          + ", left by "
          + child.label
          + ": "
          + what
          + " ("
          + why
          + ")"
          + (delivered ? " [to be delivered]" : "");
    }
  }

  private final Map<String, Child> children = new LinkedHashMap<>();
  private final Map<String, OpenGap> openGaps = new LinkedHashMap<>();

  Child add(String id, TaskRequest contract, List<OpenGap> closes) {
    Child child = new Child("c" + (children.size() + 1), id, contract, closes);
    children.put(id, child);
    return child;
  }

  /** Refuses contracts that a child has already, so that no work starts twice. */
  void requireNew(List<TaskRequest> contracts) {
    Map<List<String>, String> taken = new HashMap<>();
    children.values().forEach(child -> taken.put(work(child.contract), child.label));
    for (TaskRequest contract : contracts) {
      String twin = taken.putIfAbsent(work(contract), "another task of this call");
      if (twin != null) {
        throw new CallRefusal(
            Spelling.quote(contract.getGoal())
                + " is the work of "
                + twin
                + " already. No child was started. To act on a gap, use follow_up.");
      }
    }
  }

  private static List<String> work(TaskRequest contract) {
    String input = contract.getInput();
    return List.of(
        contract.getAgent(),
        contract.getGoal().strip().toLowerCase(Locale.ROOT),
        input == null ? "" : Hashes.ofJson(PlainJson.parse(input)));
  }

  /**
   * Takes a report. A first shortfall opens gaps; a follow-up's only adds to the gaps it was for.
   */
  Child ended(Report report) {
    Child child =
        requireNonNull(
            children.get(report.getTaskId()), () -> "no child has the id " + report.getTaskId());
    child.report = report;
    if (report.getStatus() == Status.SUCCEEDED) {
      return child;
    }
    String why =
        report.getReason() + ": " + TokenEstimate.shorten(report.getSummary(), GOAL_TOKENS);
    if (child.closes.isEmpty()) {
      List<Gap> named = report.getGaps();
      boolean itemized =
          report.getStatus() == Status.PARTIAL
              && !named.isEmpty()
              && named.size() <= MAX_GAPS_PER_CHILD;
      for (Gap gap : itemized ? named : List.of(new Gap(child.contract.getGoal(), why))) {
        String label = "g" + (openGaps.size() + 1);
        openGaps.put(label, new OpenGap(label, child, gap));
      }
    }
    child.closes.forEach(openGap -> openGap.why += "; then " + child.label + " ended " + why);
    return child;
  }

  OpenGap open(String label) {
    OpenGap openGap = openGaps.get(label.strip());
    if (openGap == null || openGap.isClosed()) {
      throw new CallRefusal(
          "There is no open gap "
              + Spelling.quote(label)
              + ". Open: "
              + open().stream().map(each -> each.label).toList());
    }
    return openGap;
  }

  List<OpenGap> open() {
    return openGaps.values().stream().filter(openGap -> !openGap.isClosed()).toList();
  }

  static void requireWorthFollowing(OpenGap openGap) {
    if (openGap.closers.stream().anyMatch(closer -> closer.report == null)) {
      throw new CallRefusal("A child is working on " + openGap.label + ". Wait for it.");
    }
    if (openGap.followUps >= MAX_FOLLOW_UPS) {
      throw new CallRefusal(
          openGap.label + " has had " + MAX_FOLLOW_UPS + " follow-ups. Deliver with it.");
    }
  }

  /**
   * All that a child's whole contract would close: its own open gaps, and those it was started for.
   */
  List<OpenGap> gapsOf(Child child) {
    return open().stream()
        .filter(openGap -> openGap.child.id.equals(child.id) || child.closes.contains(openGap))
        .toList();
  }

  /** Puts a child in another's place among those that work on these gaps. */
  static void assign(List<OpenGap> gaps, Child old, Child successor) {
    for (OpenGap openGap : gaps) {
      Stream<Child> others =
          openGap.closers.contains(old)
              ? openGap.closers.stream().filter(closer -> !closer.id.equals(old.id))
              : Stream.empty();
      openGap.assign(Stream.concat(others, Stream.of(successor)).toList());
    }
  }

  List<Child> live() {
    return children.values().stream().filter(child -> child.report == null).toList();
  }

  /** The children that run and the gaps that are open, for the model. */
  Optional<String> standing() {
    if (children.isEmpty()) {
      return Optional.empty();
    }
    List<String> lines =
        new ArrayList<>(
            List.of(
                children.size()
                    - live().size()
                    + " of your "
                    + children.size()
                    + " children have reported."));
    live().forEach(child -> lines.add("Still running: " + child.describe()));
    open().forEach(openGap -> lines.add(openGap.describe()));
    return Optional.of(String.join("\n", lines));
  }

  List<Gap> gaps() {
    return Stream.concat(
            open().stream()
                .map(
                    openGap ->
                        new Gap(
                            openGap.what,
                            openGap.child.contract.getAgent()
                                + " ("
                                + openGap.child.id
                                + "): "
                                + openGap.why)),
            live().stream()
                .filter(child -> child.closes.isEmpty())
                .map(child -> new Gap(child.contract.getGoal(), child.id + " was still running")))
        .toList();
  }
}
