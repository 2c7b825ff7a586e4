package dev.muster.scheduler.admission;

import dev.muster.kit.store.MemoryStore;
import dev.muster.kit.store.Store;
import dev.muster.scheduler.admission.state.Draft;
import dev.muster.scheduler.admission.state.State;
import dev.muster.scheduler.admission.state.StoreFailure;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.task.RefusalCode;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The scheduler's state machine. The same commands, at the same offsets and times, always give the
 * same events. A command is first decided on a draft, which may fail; only then is it applied.
 */
public final class Admission {
  /**
   * The version of the rules. Raise it with any change that decides a recorded command otherwise
   * than a release did, if only in the wording of a message.
   */
  public static final int RULES = 2;

  private final Store store;
  private final State state;
  private Isolation isolation = new Isolation();

  /** Reads what it keeps in memory from the store, whose only writer it must be from now on. */
  public Admission(Store store) {
    this.store = store;
    this.state = State.owning(store);
  }

  /** Builds the tables' codecs, which a scheduler would otherwise do once it has its state. */
  public static void preload() {
    var unused = new Admission(new MemoryStore());
  }

  /** The events share objects with the state, so encode or copy them before the next command. */
  public List<Event> handle(long offset, long timeMs, Command command) {
    isolation = new Isolation();
    CommandContext context;
    try {
      context = decide(offset, timeMs, t -> Router.carryOut(t, command));
    } catch (StoreFailure e) {
      throw e;
    } catch (AdmissionRefusal refusal) {
      context = decide(offset, timeMs, t -> Router.refuse(t, command, refusal));
    } catch (RuntimeException fault) {
      context = contain(offset, timeMs, command, fault);
    }
    return context.apply();
  }

  /** Refuses a record of the admission topic that is no command, or too large for one. */
  public List<Event> unreadable(long offset, long timeMs, String why) {
    isolation = new Isolation();
    Ack ack = new Ack(null, RefusalCode.UNDECODABLE, why);
    return decide(offset, timeMs, context -> context.emit(ack)).apply();
  }

  /** The broken invariants that the last command met. Each says what was done about its cause. */
  public List<RuntimeException> faults() {
    return isolation.faults();
  }

  /** From when a tick is wanted each second: a lease can run out, or something is due. */
  public long ticksFromMs() {
    return Math.min(dueMs(), Timers.routineFromMs(CommandContext.reading(state)));
  }

  /** From when a tick is wanted at once: a task's timer is due, or sliced work is left. */
  public long dueMs() {
    return Timers.nextDueMs(CommandContext.reading(state));
  }

  /** From when a tick that forgets is wanted, because finished work has passed its retention. */
  public long forgetsFromMs() {
    return FinishedWork.nextDueMs(CommandContext.reading(state));
  }

  public long retentionMs() {
    return FinishedWork.retentionMs(CommandContext.reading(state));
  }

  /** Whether the last tick gave this default retention. */
  public boolean hasDefaultRetention(long retentionMs) {
    return Objects.equals(CommandContext.reading(state).totals.getRetentionMs(), retentionMs);
  }

  /** A command that broke a rule fails its own task, or failing that is only refused. */
  private CommandContext contain(
      long offset, long timeMs, Command command, RuntimeException fault) {
    isolation.note("the command was refused", fault);
    // The text reaches a report, so a replay must give the same. The JIT may drop an implicit
    // exception's message, which a wrapping exception would repeat.
    boolean ours =
        (fault instanceof IllegalStateException || fault instanceof IllegalArgumentException)
            && fault.getCause() == null;
    String cause = ours ? fault.getMessage() : fault.getClass().getSimpleName();
    AdmissionRefusal refusal =
        new AdmissionRefusal(RefusalCode.INTERNAL, "the scheduler could not decide this: " + cause);
    try {
      return decide(offset, timeMs, context -> Router.failOwnTask(context, command, refusal));
    } catch (StoreFailure e) {
      throw e;
    } catch (RuntimeException again) {
      return decide(offset, timeMs, context -> Router.refuse(context, command, refusal));
    }
  }

  private CommandContext decide(long offset, long timeMs, Consumer<CommandContext> rules) {
    while (true) {
      Draft draft = state.draft();
      try {
        CommandContext context = CommandContext.at(draft, isolation, offset, timeMs);
        rules.accept(context);
        seal(draft);
        return context;
      } catch (Isolation.Retry e) {
        draft.discard();
      } catch (RuntimeException e) {
        draft.discard();
        throw e;
      }
    }
  }

  private void seal(Draft draft) {
    try {
      draft.seal(store);
    } catch (RuntimeException e) {
      throw isolation.locate(e);
    }
  }
}
