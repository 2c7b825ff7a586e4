package dev.muster.system;

import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A project of command agents that note on disk what they did, so that tests need not trust Muster.
 */
record Scripts(Path folder) {
  static Scripts writeTo(Path folder) {
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        limits: {slots: 3}
        agents:
          brief: {kind: command, command: [./brief.sh], effect: none}
          held: {kind: command, command: [./held.sh], effect: none}
          payment: {kind: command, command: [./held.sh], effect: external}
          stubborn: {kind: command, command: [./stubborn.sh], effect: none}
        """);
    Folders.write(
        folder.resolve("brief.sh"),
        """
        #!/bin/sh
        echo "start $MUSTER_TASK_ID" >> brief.log
        sleep 0.1
        echo "end $MUSTER_TASK_ID" >> brief.log
        """);
    Folders.write(
        folder.resolve("held.sh"),
        """
        #!/bin/sh
        # Runs, with a grandchild, until the test makes a file named for the task.
        (until [ -e "$MUSTER_TASK_ID.go" ] || [ ! -e held.sh ]; do sleep 0.1; done) &
        echo "$$ $!" >> "$MUSTER_TASK_ID.pids"
        wait
        echo "{\\"attempt\\": $MUSTER_ATTEMPT}"
        """);
    Folders.write(
        folder.resolve("stubborn.sh"),
        """
        #!/bin/sh
        trap 'echo TERM >> "$MUSTER_TASK_ID.signals"' TERM
        (trap '' TERM; while [ -e stubborn.sh ]; do sleep 0.1; done) &
        echo "$$ $!" >> "$MUSTER_TASK_ID.pids"
        while [ -e stubborn.sh ]; do sleep 0.1; done
        """);
    return new Scripts(folder);
  }

  static TaskRequest task(String runId, String taskId, String agent) {
    return TaskRequest.newBuilder()
        .setRunId(runId)
        .setTaskId(taskId)
        .setAgent(agent)
        .setGoal("Test.")
        .build();
  }

  static List<TaskRequest> briefTasks(String runId, int count) {
    return IntStream.range(0, count).mapToObj(i -> task(runId, runId + "-" + i, "brief")).toList();
  }

  /** How many times a held or stubborn task has begun. */
  int starts(String taskId) {
    return Folders.lines(folder.resolve(taskId + ".pids")).size();
  }

  void awaitStarts(String taskId, int count) {
    Patience.until(taskId + " starts " + count + " times", () -> starts(taskId) >= count);
  }

  void release(String taskId) {
    Folders.write(folder.resolve(taskId + ".go"), "");
  }

  /** Waits until every process of one start of a task, counted from 1, is gone. */
  void awaitNoProcess(String taskId, int start) {
    List<String> pids =
        List.of(Folders.lines(folder.resolve(taskId + ".pids")).get(start - 1).split(" "));
    // A zombie that nobody has collected has no command.
    Patience.until(
        "the processes of " + taskId + " are gone",
        () ->
            pids.stream()
                .allMatch(
                    pid ->
                        ProcessHandle.of(Long.parseLong(pid))
                            .flatMap(each -> each.info().command())
                            .isEmpty()));
  }

  /** The most brief tasks of a run that were ever between their first and last line. */
  int greatestOverlap(String runId) {
    int running = 0;
    int greatest = 0;
    for (String line : Folders.lines(folder.resolve("brief.log"))) {
      if (line.contains(" " + runId + "-")) {
        running += line.startsWith("start") ? 1 : -1;
        greatest = Math.max(greatest, running);
      }
    }
    return greatest;
  }
}
