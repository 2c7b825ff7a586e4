package dev.muster.kernel;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** Where a task stands in the kernel's loop. Only this table moves it, never the model. */
enum Phase {
  SURVEY,
  PLAN,
  ACT,
  VERIFY,
  REPAIR,
  WRAP_UP,
  DONE,
  HALT;

  /** What the work of a phase came to. */
  enum Event {
    SURVEYED,
    PLANNED,
    /** A round ended, and there is more to do. */
    WORKED,
    /** The model says that a step is done, or it made a change that a check must see. */
    CLAIMED,
    PASSED,
    FINISHED,
    FAILED,
    CORRECTED,
    REPLANNED,
    /** The work must end, and the model may still say what it has. */
    LIMITED,
    HALTED,
    RESUMED
  }

  private static final Map<Phase, Map<Event, Phase>> TABLE =
      Map.of(
          SURVEY, Map.of(Event.SURVEYED, PLAN),
          PLAN,
              Map.of(
                  Event.PLANNED,
                  ACT,
                  Event.WORKED,
                  PLAN,
                  Event.CLAIMED,
                  VERIFY,
                  Event.LIMITED,
                  WRAP_UP,
                  Event.HALTED,
                  HALT),
          ACT,
              Map.of(
                  Event.WORKED,
                  ACT,
                  Event.CLAIMED,
                  VERIFY,
                  Event.FAILED,
                  REPAIR,
                  Event.LIMITED,
                  WRAP_UP,
                  Event.HALTED,
                  HALT),
          VERIFY,
              Map.of(
                  Event.PASSED,
                  PLAN,
                  Event.FINISHED,
                  DONE,
                  Event.FAILED,
                  REPAIR,
                  Event.HALTED,
                  HALT),
          REPAIR, Map.of(Event.CORRECTED, ACT, Event.REPLANNED, PLAN, Event.LIMITED, WRAP_UP),
          WRAP_UP, Map.of(Event.HALTED, HALT, Event.RESUMED, PLAN),
          DONE, Map.of(Event.RESUMED, PLAN),
          HALT, Map.of(Event.RESUMED, PLAN));

  /** The events that can end this phase, each with the phase that follows. */
  Map<Event, Phase> exits() {
    return requireNonNull(TABLE.get(this));
  }

  Phase after(Event event) {
    Phase next = exits().get(event);
    if (next == null) {
      throw new IllegalStateException(event + " cannot happen in the phase " + this);
    }
    return next;
  }

  boolean isEnd() {
    return this == DONE || this == HALT;
  }
}
