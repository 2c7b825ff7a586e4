package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls that must not repeat, under crashes of real processes. */
@Tag("full")
class EffectsIT {
  private static final String CONFIG =
      """
      lanes:
        desk: {concurrency: 1}
      tools:
        pay: &pay
          description: Pays.
          command: [./pay.sh]
          approval: {required: false}
          timeout: 5m
        checked_pay: {<<: *pay, status_check: [./find.sh]}
        upsert: {<<: *pay, idempotent: true}
        big_pay: {<<: *pay, approval: {required: true, expires: 1h}}
        urgent_pay: {<<: *pay, approval: {required: true, expires: 1s}}
        queue: {description: Queues., command: [./queue.sh], effect: none, lane: desk}
      agents:
        caller:
          kind: command
          protocol: jsonl
          command: [./caller.sh]
          tools: [pay, checked_pay, upsert, big_pay, urgent_pay, queue]
      """;

  /** Takes a step, then writes the line that is its goal, and reports the reply. */
  private static final String CALLER =
      """
      #!/bin/sh
      read -r reply
      call() { printf '%s\\n' "$1"; read -r reply; }
      call '{"type":"step","name":"prepare"}'
      case $reply in '{"type":"run"'*)
        echo step >> "$MUSTER_TASK_ID.steps"
        while [ -e "$MUSTER_TASK_ID.slow" ]; do sleep 0.1; done
        call '{"type":"done"}' ;;
      esac
      call "$(cat "$MUSTER_TASK_ID.line")"
      printf '{"type":"report","output":%s}\\n' "$reply"
      """;

  /** Has its effect at once, and then takes its time if the test says so. */
  private static final String PAY =
      """
      #!/bin/sh
      echo "$MUSTER_IDEMPOTENCY_KEY $(cat)" >> "$MUSTER_TASK_ID.paid"
      while [ -e hold ]; do sleep 0.1; done
      echo '"paid"'
      """;

  @TempDir static Path folder;
  private static Cluster cluster;
  private static MusterProcess worker;

  @BeforeAll
  static void start() {
    Folders.write(folder.resolve("muster.yaml"), CONFIG);
    Folders.write(folder.resolve("caller.sh"), CALLER);
    Folders.write(folder.resolve("pay.sh"), PAY);
    Folders.write(
        folder.resolve("find.sh"),
        "#!/bin/sh\ngrep -qs \"$MUSTER_IDEMPOTENCY_KEY\" \"$MUSTER_TASK_ID.paid\" && echo '\"found\"'\n");
    Folders.write(
        folder.resolve("queue.sh"),
        "#!/bin/sh\nmkdir desk && sleep 0.2 && rmdir desk && echo '\"alone\"'\n");
    cluster = Cluster.start(folder, "--no-worker");
    worker = cluster.addWorker();
  }

  @AfterAll
  static void auditAndStop() {
    try {
      cluster.muster("audit", "admission").expectExit(0);
    } finally {
      cluster.close();
    }
  }

  private static void submit(String task, String line) {
    Folders.write(folder.resolve(task + ".line"), line.replace('\'', '"'));
    cluster.publish(
        List.of(
            TaskRequest.newBuilder().setTaskId(task).setAgent("caller").setGoal("Call.").build()));
  }

  private static void call(String task, String tool) {
    submit(task, "{'type':'tool','name':'%s','arguments':{'for':'%s'}}".formatted(tool, task));
  }

  private static List<String> payments(String task) {
    return Folders.lines(folder.resolve(task + ".paid"));
  }

  private static Report report(String task) {
    List<Report> reports = cluster.awaitReports(task, 1);
    assertThat(reports).hasSize(1);
    return reports.getFirst();
  }

  private static JsonNode reply(String task) {
    return PlainJson.parse(String.valueOf(report(task).getOutput())).path("value");
  }

  private static void awaitBlocker(String task, Blocker blocker) {
    Patience.until(
        task + " waits for " + blocker,
        () -> cluster.muster("why", task, "--json").out().contains('"' + blocker.name() + '"'));
  }

  private static String approvalOf(String task) {
    Supplier<Optional<Approval>> find =
        () ->
            cluster.read(Topic.APPROVALS).stream()
                .filter(each -> each.getTaskId().equals(task))
                .findFirst();
    Patience.until(task + " asks for approval", () -> find.get().isPresent());
    return find.get().orElseThrow().getId();
  }

  @Test
  void workerKilledJustAfterPayingNeverPaysTwice() throws IOException {
    List<String> tasks = List.of("pay", "checked_pay", "upsert");
    Path hold = Folders.write(folder.resolve("hold"), "");
    tasks.forEach(task -> call(task, task));
    Patience.until(
        "all have paid", () -> tasks.stream().noneMatch(task -> payments(task).isEmpty()));

    worker.kill();
    Files.delete(hold);
    worker = cluster.addWorker();

    assertThat(reply("checked_pay").path("output").asText()).isEqualTo("found");
    assertThat(reply("upsert").path("output").asText()).isEqualTo("paid");
    awaitBlocker("pay", Blocker.UNKNOWN_OUTCOME);
    cluster.muster("reconcile", "pay", "--happened", "{\"receipt\": 7}").expectExit(0);
    assertThat(reply("pay").at("/output/receipt").asInt()).isEqualTo(7);
    assertThat(payments("pay")).hasSize(1);
    assertThat(payments("checked_pay")).hasSize(1);
    assertThat(payments("upsert")).hasSize(2).containsOnly(payments("upsert").getFirst());
    assertThat(tasks)
        .allSatisfy(task -> assertThat(Folders.lines(folder.resolve(task + ".steps"))).hasSize(1));
  }

  @Test
  void eachAnswerBindsToItsOwnCallAcrossARestart() {
    List<String> tasks = List.of("first", "second", "third");
    tasks.forEach(task -> call(task, "big_pay"));
    List<String> ids = tasks.stream().map(EffectsIT::approvalOf).toList();
    tasks.forEach(task -> awaitBlocker(task, Blocker.APPROVAL));

    cluster.dev().kill();
    cluster.restart();
    cluster.muster("approve", ids.get(2)).expectExit(0);
    cluster.muster("deny", ids.get(1)).expectExit(0);
    cluster.muster("approve", ids.get(0)).expectExit(0);
    cluster.muster("approve", ids.get(0));

    assertThat(cluster.muster("approve", ids.get(1)).exitCode()).isNotZero();
    assertThat(reply("second").at("/error/code").asText()).isEqualTo("approval_denied");
    assertThat(payments("second")).isEmpty();
    for (String task : List.of("first", "third")) {
      assertThat(reply(task).path("output").asText()).isEqualTo("paid");
      assertThat(payments(task)).singleElement().asString().contains(task);
    }
  }

  @Test
  void approvalThatComesTooLateRunsNothing() {
    call("late", "urgent_pay");

    Report report = report("late");

    assertThat(report)
        .extracting(Report::getStatus, Report::getReason)
        .containsExactly(Status.PARTIAL, Reason.APPROVAL_EXPIRED);
    assertThat(cluster.muster("approve", approvalOf("late")).exitCode()).isNotZero();
    assertThat(payments("late")).isEmpty();
  }

  @Test
  void workerThawedAfterItsLeaseHasNoEffect() throws IOException {
    Path slow = Folders.write(folder.resolve("frozen.slow"), "");
    call("frozen", "pay");
    Patience.until("its first step runs", () -> Files.exists(folder.resolve("frozen.steps")));
    MusterProcess frozen = worker;
    frozen.signal("STOP");
    try {
      Files.delete(slow);
      worker = cluster.addWorker();
      assertThat(reply("frozen").path("output").asText()).isEqualTo("paid");

      frozen.signal("CONT");
      Patience.until(
          "it has joined anew", () -> cluster.get("overview").path("workers").size() == 2);
      frozen.signal("TERM");
      frozen.awaitExit();
    } finally {
      frozen.kill();
    }

    assertThat(payments("frozen")).hasSize(1);
    assertThat(report("frozen").getAttempt()).isGreaterThan(1);
    assertThat(
            cluster
                .get("journals/frozen")
                .path("entries")
                .valueStream()
                .filter(entry -> entry.at("/body/type").asText().equals("Committed")))
        .noneMatch(entry -> entry.at("/ref/attempt").asInt() == 1);
  }

  @Test
  void laneLetsOneCallThroughAtATimeAndDropsNone() {
    List<String> tasks = IntStream.range(0, 5).mapToObj(i -> "lane-" + i).toList();

    tasks.forEach(task -> call(task, "queue"));

    assertThat(tasks)
        .allSatisfy(task -> assertThat(reply(task).path("output").asText()).isEqualTo("alone"));
  }

  @Test
  void questionWaitsForAPersonWithoutASlot() {
    submit("question", "{'type':'ask','question':'Which host?'}");
    awaitBlocker("question", Blocker.INPUT);

    cluster.muster("send", "question", "db1").expectExit(0);

    assertThat(reply("question").asText()).isEqualTo("db1");
  }
}
