package dev.muster.cli.search;

import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that choose tasks. The index checks their values. */
public final class TaskFilters {
  @Option(names = "--agent", paramLabel = "NAME", description = "Tasks of this agent.")
  private List<String> agent = new ArrayList<>();

  @Option(names = "--status", paramLabel = "STATUS", description = "SUCCEEDED, PARTIAL or FAILED.")
  private List<String> status = new ArrayList<>();

  @Option(
      names = "--reason",
      paramLabel = "REASON",
      description = "Why they ended, such as TIMED_OUT.")
  private List<String> reason = new ArrayList<>();

  @Option(
      names = "--state",
      paramLabel = "STATE",
      description = "QUEUED, RUNNING, WAITING, CLOSING or ENDED; LIVE is any but ENDED.")
  private List<String> state = new ArrayList<>();

  @Option(names = "--label", paramLabel = "K=V", description = "Tasks with this label.")
  private List<String> label = new ArrayList<>();

  @Option(names = "--run", paramLabel = "RUN", description = "Tasks of this run.")
  private List<String> run = new ArrayList<>();

  @Option(names = "--user", paramLabel = "USER", description = "Tasks of this user.")
  private List<String> user = new ArrayList<>();

  @Option(names = "--key", paramLabel = "KEY", description = "Tasks with this key.")
  private List<String> key = new ArrayList<>();

  @Option(names = "--cause", paramLabel = "ID", description = "One group of 'muster failures'.")
  private List<String> cause = new ArrayList<>();

  @Option(
      names = "--text",
      paramLabel = "WORDS",
      description = "Tasks with all these words in their goal, summary or error.")
  private List<String> text = new ArrayList<>();

  @Mixin private Period period;

  public boolean isEmpty() {
    return addTo("").isEmpty();
  }

  /** The run, if one is named and nothing else is. */
  public Optional<String> onlyRun() {
    return run.stream().findFirst().filter(id -> addTo("").equals(Urls.with("", "run", id)));
  }

  /**
   * The search for these tasks. With {@code live}, for the unfinished unless a filter says how they
   * stand.
   */
  public String search(boolean live) {
    boolean open = List.of(state, status, reason, cause).stream().allMatch(List::isEmpty);
    return Urls.with(addTo(Route.SEARCH_TASKS.path()), "state", live && open ? "LIVE" : null);
  }

  String addTo(String path) {
    String address = period.addTo(path);
    var filters =
        Map.of(
            "agent", agent, "status", status, "reason", reason, "state", state, "label", label,
            "run", run, "user", user, "key", key, "cause", cause, "text", text);
    for (var filter : filters.entrySet()) {
      for (String value : filter.getValue()) {
        address = Urls.with(address, filter.getKey(), value);
      }
    }
    return address;
  }
}
