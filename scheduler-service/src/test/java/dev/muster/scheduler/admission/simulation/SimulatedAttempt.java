package dev.muster.scheduler.admission.simulation;

import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One attempt of a scripted agent. It writes its journal before it acts, and obeys the fence. */
final class SimulatedAttempt {
  private static final long SHARE = 40;

  final Map<String, Permit> permits = new HashMap<>();

  private final World world;
  private final SimulatedWorker worker;
  private final Dispatch dispatch;
  private final AttemptRef ref;
  private final Journal journal;
  private final boolean opaque;
  private String awaited;
  private String spawnId;
  private int stepsAsking;
  private int stepsHanging;
  private boolean effectMade;
  private boolean ended;

  SimulatedAttempt(World world, SimulatedWorker worker, Dispatch dispatch) {
    this.world = world;
    this.worker = worker;
    this.dispatch = dispatch;
    ref = dispatch.getRef();
    journal = world.journalOf(ref.getTaskId());
    opaque = dispatch.getRequest().getAgent().equals("opaque");
  }

  Holding holding() {
    return new Holding(ref, journal.usage(), null, hasWritten());
  }

  private boolean hasWritten() {
    return world.writers.containsKey(dispatch.getRequest().getAgent()) && journal.next > 1;
  }

  void kill(Reason reason) {
    end(new Failure(reason, "killed", null, 0L));
  }

  void step() {
    if (ended
        || ref.getAttempt() <= journal.fencedAttempt
        || (awaited != null && !worker.isAnswered(awaited))) {
      return;
    }
    if (opaque) {
      runCommand();
    } else if (worker.draining && stepsAsking == 0) {
      end(new Pause());
    } else if (journal.next == journal.plan.size()) {
      report();
    } else {
      act(journal.plan.get(journal.next));
    }
  }

  private void act(Journal.Action action) {
    switch (action) {
      case SPEND -> spend();
      case SPAWN -> spawn();
      case AWAIT_CHILDREN -> awaitChildren();
      case EFFECT, APPROVED_EFFECT, LANE_CALL -> call(action);
      case SLEEP -> {
        journal.next++;
        end(Wait.newBuilder().setSleepMs(1_000L).build());
      }
      case FAIL_IN_PASSING -> {
        journal.next++;
        end(new Failure(Reason.ERROR, "busy", new TaskError(ErrorClass.TRANSIENT, "busy"), 0L));
      }
      case HANG -> {
        // This worker ignores the hard timeout, which leaves it to the scheduler.
        journal.runningMs += 2_000;
        journal.next += ++stepsHanging % 14 == 0 ? 1 : 0;
      }
    }
  }

  private void spend() {
    Long most = dispatch.getAllowance().getTokens();
    if (most == null || journal.tokensTaken() + 25 <= most) {
      journal.tokens += 25;
      world.checker.spent(ref.getTaskId(), 25);
    }
    journal.next++;
  }

  private void spawn() {
    if (awaited != null && awaited.equals(spawnId)) {
      spawnId = null;
      journal.next++;
      return;
    }
    List<Submit> children = new ArrayList<>();
    for (int index = 0; index < 1 + journal.next % 2 + ref.getTaskId().length() % 2; index++) {
      String id = ref.getTaskId() + "/" + journal.next + "." + index;
      Budget share =
          Budget.newBuilder().setTokens(dispatch.getDepth() == 0 ? 2 * SHARE : SHARE).build();
      journal.heldByChildren.put(id, share.getTokens());
      TaskRequest request =
          TaskRequest.newBuilder()
              .setTaskId(id)
              .setAgent(index == 0 ? "b" : "a")
              .setGoal("part")
              .setKey(world.keyOf(id))
              .setBudget(share)
              .build();
      children.add(new Submit(request, "hash", null, null, "salt", null, true, null, false));
    }
    Integer concurrency = journal.plan.size() % 2 == 0 ? 1 : null;
    spawnId =
        worker.send(
            new Spawn(
                worker.id,
                ref,
                journal.usage(),
                children,
                List.of(),
                List.of(),
                false,
                concurrency,
                null));
    awaited = spawnId;
  }

  private void awaitChildren() {
    List<ChildResult> results =
        world.queries.results(ref.getTaskId(), 0, 100).orElseThrow().items();
    results.forEach(
        result -> journal.heldByChildren.put(result.getTaskId(), result.getCharged().getTokens()));
    if (results.stream().map(ChildResult::getTaskId).distinct().count()
        == journal.heldByChildren.size()) {
      journal.next++;
    } else {
      end(Wait.newBuilder().setResults(results.size() + 1L).build());
    }
  }

  private void call(Journal.Action action) {
    String key = "step-" + journal.next;
    boolean inLane = action == Journal.Action.LANE_CALL;
    Long approvalMs = action == Journal.Action.APPROVED_EFFECT ? 6_000L : null;
    CallState state =
        ask(
            new AskPermit(
                worker.id,
                ref,
                key,
                "tool",
                "{}",
                !inLane,
                false,
                2_000L,
                inLane ? "source" : null,
                0L,
                approvalMs,
                null,
                2L));
    if (state == CallState.GRANTED && !effectMade) {
      // The result is journalled one step later, so the worker can die in between.
      effectMade = true;
      if (!inLane) {
        world.checker.effect(
            ref.getTaskId(), key, approvalMs != null ? permits.get(key).getApprovalId() : null);
      }
    } else if (EnumSet.of(
            CallState.GRANTED, CallState.HAPPENED, CallState.DENIED, CallState.EXPIRED)
        .contains(state)) {
      journal.next++;
      stepsAsking = 0;
      effectMade = false;
      awaited = worker.send(new ReleasePermit(worker.id, ref, key, CallOutcome.DONE, null, 0L, 1L));
    } else if (stepsAsking > 3) {
      end(Wait.newBuilder().setCalls(List.of(key)).build());
    }
  }

  /** A command with an external effect and no journal. */
  private void runCommand() {
    String key = "command-" + dispatch.getGeneration();
    CallState state =
        ask(
            new AskPermit(
                worker.id, ref, key, "command", "{}", true, true, 0L, null, 0L, null, null, null));
    if (state == CallState.GRANTED && !effectMade) {
      effectMade = true;
      world.checker.effect(ref.getTaskId(), key, null);
    } else if (state == CallState.GRANTED && world.chance(0.3)) {
      report();
    } else if (state != CallState.GRANTED && stepsAsking > 3) {
      end(Wait.newBuilder().setCalls(List.of(key)).build());
    }
  }

  private CallState ask(AskPermit ask) {
    if (stepsAsking++ == 0) {
      awaited = worker.send(ask);
    }
    Permit permit = permits.get(ask.getCallKey());
    return permit == null ? CallState.UNKNOWN : permit.getState();
  }

  private void report() {
    end(
        Report.newBuilder()
            .setStatus(world.chance(0.8) ? Status.SUCCEEDED : Status.FAILED)
            .build());
  }

  private void end(Object outcome) {
    if (!ended) {
      ended = true;
      worker.send(
          new EndAttempt(
              worker.id,
              ref,
              dispatch.getInputHash(),
              journal.usage(),
              null,
              hasWritten(),
              outcome,
              null,
              false));
    }
  }
}
