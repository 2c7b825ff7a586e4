package dev.muster.scheduler.admission.simulation;

import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Lane;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Requesters and a person at the console. */
final class Operator {
  private final World world;
  private final List<Command> submitted = new ArrayList<>();
  private int commands;

  Operator(World world) {
    this.world = world;
  }

  Command newLimits() {
    Random random = world.random;
    int slots = 1 + random.nextInt(5);
    Limits limits =
        Limits.newBuilder()
            .setSlots(slots)
            .setPerRun(world.chance(0.5) ? 1 + random.nextInt(slots) : null)
            .setPerAgent(world.chance(0.5) ? Map.of("a", 1 + random.nextInt(slots)) : Map.of())
            .setDepth(2)
            .setDescendants(5)
            .setQueue(14)
            .setLanes(
                Map.of(
                    "source",
                    new Lane(
                        1, world.chance(0.5) ? new Rate(1L, 1_500L) : null, null, world.costCap)))
            .build();
    return command(new Configure(limits));
  }

  void meddle() {
    if (world.chance(0.14)) {
      submit();
    }
    if (!submitted.isEmpty() && world.chance(0.03)) {
      Submit again = (Submit) world.pick(submitted).getBody();
      world.send(
          new Command(
              null,
              null,
              new Submit(
                  again.getRequest(),
                  world.chance(0.5) ? "other" : "hash",
                  null,
                  null,
                  "salt",
                  null,
                  true,
                  null,
                  false)));
    }
    if (world.chance(0.01)) {
      world.send(newLimits());
    }
    if (world.chance(0.09)) {
      List<String> known = world.checker.taskIds();
      String task =
          known.isEmpty() || world.chance(0.1) ? "t" + submitted.size() : world.pick(known);
      String run = "r" + world.random.nextInt(3);
      List<Object> orders =
          List.of(
              new Stop(task, null),
              new Stop(task, null),
              new Stop(null, run),
              new Resume(task, null, null),
              new Resume(task, null, null),
              new Resume(null, run, null),
              new Resume(null, run, null),
              new Send(task, "hello", true));
      world.send(command(world.pick(orders)));
    }
    if (world.chance(0.08)) {
      answerEverything();
    }
  }

  void answerEverything() {
    for (Approval approval : world.queries.pendingApprovals(null, 100).items()) {
      world.send(command(new Answer(approval.getId(), world.chance(0.8), null)));
    }
    // A person looks at the outside world, and answers in the same breath.
    for (String taskId : List.copyOf(world.checker.inDoubt)) {
      world.checker.inDoubt.remove(taskId);
      for (Call call : world.queries.task(taskId).orElseThrow().getCalls()) {
        if (call.getState() == CallState.OUTCOME_UNKNOWN) {
          String key = call.getAsk().getCallKey();
          boolean happened = world.checker.effects.contains(taskId + " " + key);
          world.deliver(command(new Reconcile(taskId, key, happened, null)));
        }
      }
    }
  }

  private void submit() {
    TaskRequest.Builder request =
        TaskRequest.newBuilder()
            .setTaskId("t" + submitted.size())
            .setRunId(world.chance(0.7) ? "r" + world.random.nextInt(3) : null)
            .setAgent(world.chance(0.02) ? "nobody" : world.pick(List.of("a", "b", "b", "opaque")))
            .setGoal("work")
            .setKey(world.keyOf("t" + submitted.size()))
            .setConversation(submitted.size() % 2 == 0 ? world.keyOf("c" + submitted.size()) : null)
            .setPriority(world.chance(0.2) ? 1 : 0)
            .setDeadline(world.chance(0.1) ? "8s" : null);
    if (world.chance(0.6)) {
      request.setBudget(Budget.newBuilder().setTokens(100L).setHardTimeout("10s").build());
    }
    Command command =
        new Command(
            null,
            null,
            new Submit(request.build(), "hash", null, null, "salt", null, true, null, false));
    submitted.add(command);
    world.send(command);
  }

  private Command command(Object body) {
    return new Command("op" + ++commands, "operator", body);
  }
}
