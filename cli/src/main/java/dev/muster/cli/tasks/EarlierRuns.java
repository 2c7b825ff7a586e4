package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.tasks.StartedTasks.Task;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Squares a task file with what interrupted runs left in the data folder, before a worker starts.
 * Nothing tells an edited task from a new one, so none starts unasked beside a task that was left.
 */
public final class EarlierRuns {
  private static final int MOST_NAMED = 20;
  private static final int GOAL_LENGTH = 60;
  private static final Duration POLL = Duration.ofMillis(200);

  /** What to do with the tasks that an interrupted run left, and that the file does not hold. */
  public enum Unfinished {
    KEEP,
    STOP
  }

  private final Stack stack;
  private final Output output;
  private final Path folder;
  private final String fileName;
  private final StartedTasks started;
  private List<Task> left = List.of();

  public EarlierRuns(Stack stack, Path data, Path file, Output output) throws IOException {
    this.stack = stack;
    this.output = output;
    this.folder = data.resolve("unfinished");
    this.fileName = file.toAbsolutePath().normalize().toString();
    this.started =
        new StartedTasks(folder.resolve(stack.connection().name(Topic.REQUESTS) + ".json"));
  }

  /** Gives unchanged tasks their ids back, and notes all as started. */
  public void begin(TaskFile file, @Nullable Unfinished choice)
      throws IOException, InterruptedException {
    Set<String> live = liveRoots();
    StampNotes.moveInto(started, folder, stack.connection(), live, fileName);
    left =
        started.carryOn(file).stream()
            .filter(task -> task.file().equals(fileName) || !hasEnded(task).orElse(false))
            .toList();
    List<TaskRequest> requests = file.requests();
    boolean startsNew = !requests.stream().map(TaskRequest::getTaskId).allMatch(started::has);
    if (choice == null && startsNew && !left.isEmpty()) {
      throw CliException.badInput(refusal());
    }
    if (choice == Unfinished.STOP) {
      stopLeft();
      left.forEach(task -> live.remove(task.id()));
    }
    for (TaskRequest request : requests) {
      started.add(request, fileName);
      live.remove(request.getTaskId());
    }
    started.save();
    if (!live.isEmpty()) {
      output.note("Other unfinished tasks in the data folder go on too:" + list(List.copyOf(live)));
    }
  }

  /** To be called once every task has its report, so that the next run of the file is a new one. */
  public void end() throws IOException {
    started.idsOf(fileName).forEach(started::remove);
    for (Task task : left) {
      Optional<Boolean> ended = hasEnded(task);
      if (ended.isEmpty()) {
        // By now the scheduler would have heard of one that was still on its way.
        started.remove(task.id());
      } else if (!ended.get()) {
        started.add(task);
      }
    }
    started.save();
  }

  private String refusal() {
    return "An unfinished run in the data folder started tasks that this file does not hold:"
        + list(left.stream().map(Task::id).toList())
        + """

        If one is an old version of a task in the file, the two could have the same effect twice.
        Nothing was started. To carry on with them, run their file as it was. Or add one of:
          --unfinished stop   to stop them first; what they have done stays done
          --unfinished keep   to let them go on beside the new tasks""";
  }

  private void stopLeft() throws InterruptedException {
    for (Task task : left) {
      JsonNode receipt = stack.api().send(Route.STOP_TASK, Api.body(), task.id());
      output.note(receipt.path("message").asText());
    }
    // A batch's rows are free for another batch only once they have ended.
    for (Task task : left) {
      while (!hasEnded(task).orElse(true)) {
        Thread.sleep(POLL);
      }
      started.remove(task.id());
    }
  }

  private Set<String> liveRoots() {
    Set<String> roots = new LinkedHashSet<>();
    for (JsonNode row : stack.api().pages(Route.TASKS.path(), "tasks")) {
      if (!row.path("task").hasNonNull("parent_id")) {
        roots.add(row.at("/task/task_id").asText());
      }
    }
    return roots;
  }

  /** Empty if the scheduler does not know the task, or not yet. */
  private Optional<Boolean> hasEnded(Task task) {
    return detail(task.id()).map(detail -> detail.at("/task/phase").asText().equals("ENDED"));
  }

  private Optional<JsonNode> detail(String id) {
    return stack.api().find(Route.TASK.path(id));
  }

  private String list(List<String> ids) {
    return ids.stream()
            .limit(MOST_NAMED)
            .map(id -> "\n  " + id + describe(id))
            .collect(Collectors.joining())
        + (ids.size() > MOST_NAMED ? "\n  and " + (ids.size() - MOST_NAMED) + " more" : "");
  }

  private String describe(String id) {
    return detail(id)
        .map(
            detail ->
                "  %s  %s"
                    .formatted(
                        detail.at("/report/status").asText("unfinished"),
                        SafeText.line(detail.at("/request/goal").asText(), GOAL_LENGTH)))
        .orElse("");
  }
}
