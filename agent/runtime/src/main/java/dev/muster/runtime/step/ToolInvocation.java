package dev.muster.runtime.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.StepException;
import dev.muster.api.TaskLog;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.expressions.JsonSchemas;
import dev.muster.runtime.trace.Traced;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Calls into a tool's own code, under its timeout, and holds it to its declaration. */
record ToolInvocation(Scope scope, Tool tool, JsonNode arguments, int number) implements ToolCall {
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(2);

  JsonNode call() throws InterruptedException {
    try (var span = Traced.tool(tool.spec().name(), RunningStep.evidenceId(scope.ref(), number))) {
      try {
        return callChecked();
      } catch (StepException e) {
        span.failed(e.errorClass());
        throw e;
      }
    }
  }

  private JsonNode callChecked() throws InterruptedException {
    ToolResult result = timed(() -> tool.call(this));
    JsonNode schema = tool.spec().output();
    List<String> problems =
        schema == null || !result.succeeded()
            ? List.of()
            : JsonSchemas.problems(schema, result.output());
    if (!problems.isEmpty()) {
      String cause =
          "The call ran, but its output breaks the tool's schema: " + String.join("; ", problems);
      result =
          ToolResult.failure(ErrorClass.SEMANTIC, ToolError.INVALID_OUTPUT, cause)
              .withOutput(result.output());
    }
    return recorded(result);
  }

  JsonNode undo(ToolResult done) throws InterruptedException {
    return recorded(timed(() -> tool.undo(this, done)));
  }

  Optional<JsonNode> checkStatus() throws InterruptedException {
    return timed(() -> tool.checkStatus(this)).map(this::recorded);
  }

  private JsonNode recorded(ToolResult given) {
    ToolResult result = given;
    byte[] whole =
        (given.output().isTextual() ? given.output().asText() : given.output().toString())
            .getBytes(UTF_8);
    if (given.reference() == null
        && (tool.spec().sensitive() || whole.length > Payloads.INLINE_BYTES)) {
      result = given.withReference(Payloads.stored(() -> artifacts().put(whole)));
    }
    ToolError error = result.error();
    if (error != null) {
      throw failure(error, result);
    }
    return ToolResults.toJson(result);
  }

  private ToolFailure failure(ToolError given, ToolResult result) {
    ErrorClass declared = tool.spec().errors().getOrDefault(given.code(), given.errorClass());
    var error =
        new ToolError(
            declared, given.code(), given.cause(), given.candidates(), given.retryAfter());
    var classed =
        new ToolResult(
            result.summary(),
            result.output(),
            error,
            result.hint(),
            result.source(),
            result.reference(),
            result.undoState(),
            "",
            result.images());
    return new ToolFailure(error, classed, tool.spec().sensitive());
  }

  private ToolFailure failure(
      ErrorClass errorClass, String code, String cause, Duration retryAfter) {
    var error = new ToolError(errorClass, code, cause, List.of(), retryAfter);
    return failure(error, ToolResult.failure(error));
  }

  /** On its own thread, so that a tool that ignores interrupts cannot hold up its task. */
  private <T> T timed(Callable<T> work) throws InterruptedException {
    Duration timeout = tool.spec().timeout();
    var task = new FutureTask<>(Traced.carried(work));
    Thread thread = Thread.ofVirtual().name("tool-" + tool.spec().name()).start(task);
    try {
      return Objects.requireNonNull(
          task.get(timeout.toMillis(), TimeUnit.MILLISECONDS), "The tool returned null");
    } catch (TimeoutException e) {
      String cause = "The call did not end within " + Durations.format(timeout) + ".";
      throw failure(ErrorClass.TRANSIENT, ToolError.TIMED_OUT, cause, Duration.ZERO);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof StepException known) {
        String code = known.errorClass().name().toLowerCase(Locale.ROOT);
        throw failure(known.errorClass(), code, known.getMessage(), known.retryAfter());
      }
      String code = tool.spec().repeatable() ? "crashed" : ToolError.OUTCOME_UNKNOWN;
      throw failure(ErrorClass.CRASHED, code, String.valueOf(e.getCause()), Duration.ZERO);
    } finally {
      if (task.cancel(true)) {
        thread.join(TIME_TO_STOP);
      }
    }
  }

  @Override
  public String idempotencyKey() {
    return RunningStep.idempotencyKey(scope.dispatch(), number);
  }

  @Override
  public TaskRequest request() {
    return scope.dispatch().getRequest();
  }

  @Override
  public int attempt() {
    return scope.ref().getAttempt();
  }

  @Override
  public Path workspace() {
    return scope.resources().workspace().folder();
  }

  @Override
  public ArtifactStore artifacts() {
    return scope.resources().artifacts();
  }

  @Override
  public TaskLog log() {
    return tool.spec().sensitive()
        ? TaskLog.NONE
        : scope.journal().log().of(number, tool.spec().name());
  }
}
