package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Meter;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.runtime.step.ModelDown.Symptom;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.ModelHealth;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.ReportModel;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;

/** Picks the model for each try of one step, and parks the task while all of them are down. */
final class Failover {
  /** So many server errors in a row are no passing fault, and their cause is looked for. */
  private static final int SERVER_ERRORS = 4;

  /** Fewer, since each of these is charged until an outage explains it. */
  private static final int UNANSWERED_CALLS = 2;

  private final Scope scope;
  private final ModelLink link;
  private final List<ModelRoute> routes;
  private final Map<ModelRoute, Integer> serverErrors = new HashMap<>();

  /** The routes that were reported as down during this step, with the cause. */
  private final Map<ModelRoute, String> failed = new LinkedHashMap<>();

  private ModelRoute route;
  private boolean probing;
  private Duration pause = Duration.ZERO;

  /** A fallback that the budget has no room for is left out: the task can wait instead. */
  Failover(Scope scope, List<ModelRoute> all, Predicate<Meter> fits) {
    this.scope = scope;
    this.link = scope.backend().models();
    this.route = all.getFirst();
    this.routes =
        all.stream()
            .filter(each -> each.equals(all.getFirst()) || fits.test(each.meter()))
            .toList();
  }

  /** Settles which model the next {@link #call} goes to. */
  ModelRoute choose() {
    scope.control().sleep(pause);
    pause = Duration.ZERO;
    route =
        routes.stream()
            .filter(this::mayCall)
            .findFirst()
            // The task does not wait for an address that may be wrong, so it finds out now.
            .or(() -> routes.stream().filter(this::isUntested).findFirst())
            .orElseThrow(this::park);
    probing = link.outage(route.id()) != null;
    return route;
  }

  ModelRoute chosen() {
    return route;
  }

  /** Whether the chosen model has been paused since, as while the call waited for its lane. */
  boolean isPausedSince() {
    return !probing && link.outage(route.id()) != null;
  }

  private boolean mayCall(ModelRoute each) {
    Outage outage = link.outage(each.id());
    if (outage == null) {
      return true;
    }
    return !failed.containsKey(each)
        && (scope.ref().equals(outage.getProbe())
            || (outage.getProbeOpen() && isGranted(link.askProbe(each.id()))));
  }

  private boolean isGranted(Future<Ack> answer) {
    return scope.control().offTheClock(answer::get).getRefusal() == null;
  }

  private boolean isUntested(ModelRoute each) {
    return !failed.containsKey(each) && noneHasAnswered();
  }

  private boolean noneHasAnswered() {
    return routes.stream()
        .map(each -> link.outage(each.id()))
        .allMatch(outage -> outage != null && !outage.getHasAnswered());
  }

  private AttemptAbort park() {
    scope.control().refundTime();
    return AttemptAbort.parked(
        Wait.newBuilder().setModels(routes.stream().map(ModelRoute::id).toList()));
  }

  /** One try. It throws {@link ModelDown} if the step is to go on without spending a retry. */
  JsonNode call(Step step) throws InterruptedException {
    String model = route.id();
    var told = new AtomicBoolean();
    Runnable answering =
        () -> {
          if (!told.getAndSet(true)) {
            link.answered(model);
          }
        };
    try {
      JsonNode result = route.call(step, answering);
      answering.run();
      return result;
    } catch (ModelDown down) {
      throw switch (down.symptom()) {
        case SERVER_ERROR -> diagnose(down, (RunningStep) step, SERVER_ERRORS);
        case UNANSWERED -> diagnose(down, (RunningStep) step, UNANSWERED_CALLS);
        case OVERLOADED, UNREACHABLE -> report(down);
      };
    } catch (StepException other) {
      boolean silent =
          other.errorClass() == ErrorClass.TRANSIENT || other.errorClass() == ErrorClass.STALLED;
      if (probing && silent && !told.get()) {
        throw report(new ModelDown(Symptom.UNREACHABLE, other.getMessage(), other.retryAfter()));
      }
      if (probing) {
        // A refusal, too, comes from a provider that is back.
        answering.run();
      }
      throw other;
    }
  }

  /** Such an error is an outage only if the model fails the simplest request too. */
  private StepException diagnose(ModelDown error, RunningStep step, int inARow)
      throws InterruptedException {
    int errors = serverErrors.merge(route, 1, Integer::sum);
    if (errors < inARow && !probing && !error.retryAfter().isPositive()) {
      pause = Execution.backoff(errors);
      return error;
    }
    Usage lost = step.price();
    step.used(Usages.zero());
    try {
      route.ping(step);
    } catch (ModelDown down) {
      return report(down);
    } catch (StepException refused) {
      // The provider is there to refuse it, which is all that was asked.
    }
    step.used(Usages.plus(lost, step.price()));
    link.answered(route.id());
    return new StepException(
        ErrorClass.TRANSIENT,
        "The model answers other requests, but not this one: " + error.getMessage(),
        error.retryAfter());
  }

  private StepException report(ModelDown down) {
    var report =
        ReportModel.newBuilder()
            .setModel(route.id())
            .setName(route.name())
            .setHealth(
                down.symptom() == Symptom.UNREACHABLE || down.symptom() == Symptom.UNANSWERED
                    ? ModelHealth.UNREACHABLE
                    : ModelHealth.OVERLOADED)
            .setCause(Texts.brief(down.getMessage()))
            .setRetryAfterMs(down.retryAfter().toMillis());
    if (!isGranted(link.failed(report))) {
      throw AttemptAbort.failed(ErrorClass.TRANSIENT, down.getMessage());
    }
    failed.put(route, down.getMessage());
    return failed.size() == routes.size() && noneHasAnswered()
        ? new StepException(ErrorClass.CONFIGURATION, String.join("; ", failed.values()))
        : down;
  }
}
