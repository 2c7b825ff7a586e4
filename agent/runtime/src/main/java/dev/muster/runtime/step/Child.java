package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.StepException;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.Errors;
import dev.muster.schemas.request.UnknownOutcomes;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.FailurePolicy;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a parent remembers of one child. */
final class Child {
  private static final Set<Reason> WORTH_RETRYING =
      Set.of(
          Reason.REPORTED,
          Reason.ERROR,
          Reason.TIMED_OUT,
          Reason.WORKER_LOST,
          Reason.VERIFICATION_FAILED);

  private final TaskRequest request;
  private Spend holds;

  /** Its last result, without the bulk of its report; null while it is outstanding. */
  private @Nullable ChildResult result;

  private boolean retried;

  Child(TaskRequest request) {
    this.request = request;
    this.holds = ChildRequests.shareOf(request.getBudget());
  }

  TaskRequest request() {
    return request;
  }

  FailurePolicy policy() {
    return Objects.requireNonNullElse(request.getOnFail(), FailurePolicy.SKIP);
  }

  boolean isOutstanding() {
    return result == null;
  }

  /** Its whole share until its result is read, and then what it was charged. */
  Spend holds() {
    return holds;
  }

  void ended(ChildResult latest, Report report) {
    Report brief =
        Report.newBuilder()
            .setReason(UnknownOutcomes.areIn(report) ? Reason.OUTCOME_UNKNOWN : report.getReason())
            .setAttempt(report.getAttempt())
            .setUsage(report.getUsage())
            .setNoEffects(report.getNoEffects())
            .build();
    result = ChildResult.newBuilder(latest).setReport(brief).build();
    holds = latest.getCharged();
  }

  /** Whether its policy asks for one more try after this report. It does so only once. */
  boolean takeRetry(Report report) {
    boolean due =
        policy() == FailurePolicy.RETRY
            && !retried
            && report.getStatus() == Status.FAILED
            && WORTH_RETRYING.contains(report.getReason())
            && !Errors.wouldRecur(report);
    retried |= due;
    return due;
  }

  ChildResult lastResult() {
    if (result == null) {
      throw new StepException(
          ErrorClass.BAD_ARGUMENTS, request.getTaskId() + " has not reported yet.");
    }
    return result;
  }

  void resumed(@Nullable Budget raised) {
    Spend before = ChildRequests.shareOf(request.getBudget());
    Spend after = ChildRequests.shareOf(raised);
    holds =
        new Spend(
            Math.max(before.getTokens(), after.getTokens()),
            Math.max(before.getCostMicros(), after.getCostMicros()),
            Math.max(before.getSteps(), after.getSteps()),
            Math.max(before.getToolCalls(), after.getToolCalls()));
    // A later resume that names no budget keeps these totals.
    request.setBudget(
        Budget.newBuilder(
                Objects.requireNonNullElseGet(
                    request.getBudget(), () -> Budget.newBuilder().build()))
            .setTokens(orNull(holds.getTokens()))
            .setCostUsd(
                holds.getCostMicros() == 0 ? null : Double.valueOf(holds.getCostMicros() / 1e6))
            .setSteps(orNull(holds.getSteps()))
            .setToolCalls(orNull(holds.getToolCalls()))
            .build());
    result = null;
  }

  private static @Nullable Long orNull(long amount) {
    return amount == 0 ? null : Long.valueOf(amount);
  }

  ObjectNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("retried", retried);
    json.set("request", PlainJson.toTree(request));
    json.set("holds", PlainJson.toTree(holds));
    json.set("result", result == null ? null : PlainJson.toTree(result));
    return json;
  }

  static Child fromJson(JsonNode json) {
    var child = new Child(PlainJson.fromReply(json.path("request"), TaskRequest.class));
    child.holds = PlainJson.fromReply(json.path("holds"), Spend.class);
    child.result =
        json.hasNonNull("result")
            ? PlainJson.fromReply(json.path("result"), ChildResult.class)
            : null;
    child.retried = json.path("retried").asBoolean();
    return child;
  }
}
