package dev.muster.runtime.trace;

import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.TracerProvider;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.ContextKey;
import io.opentelemetry.context.Scope;
import io.opentelemetry.context.propagation.TextMapGetter;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * One span, current on this thread until it is closed. The GenAI names are still in development, so
 * they are all here. Spans carry names, ids and counts, and never prompts, arguments or results.
 */
@SuppressWarnings("MustBeClosedChecker") // The scope is closed with this object.
public final class Traced implements AutoCloseable {
  private static final String TRACEPARENT = "traceparent";
  private static final ContextKey<Tracer> TRACER = ContextKey.named("muster-tracer");
  private static final Tracer NO_TRACER = TracerProvider.noop().get("");

  private final Span span;
  private final Scope scope;

  private Traced(Span span, Context parent) {
    this.span = span;
    this.scope = parent.with(span).makeCurrent();
  }

  public static Traced attempt(Tracing tracing, Dispatch dispatch) {
    TaskRequest request = dispatch.getRequest();
    Context parent =
        W3CTraceContextPropagator.getInstance()
            .extract(Context.root(), dispatch, new DispatchFields())
            .with(TRACER, tracing.tracer());
    SpanBuilder span =
        operation(parent, "invoke_agent", request.getAgent())
            .setAttribute("gen_ai.agent.name", request.getAgent())
            .setAttribute("gen_ai.conversation.id", request.getTaskId())
            .setAttribute("muster.task.id", request.getTaskId())
            .setAttribute("muster.run.id", Objects.requireNonNullElse(request.getRunId(), ""))
            .setAttribute("muster.attempt", dispatch.getRef().getAttempt());
    return new Traced(tracing.start(span, dispatch.getRef(), dispatch.getDeadlineMs()), parent);
  }

  public static Traced chat(String provider, String model, @Nullable String host) {
    Context parent = Context.current();
    SpanBuilder span =
        operation(parent, "chat", model)
            .setSpanKind(SpanKind.CLIENT)
            .setAttribute("gen_ai.provider.name", provider)
            .setAttribute("gen_ai.request.model", model)
            .setAttribute("server.address", host);
    return new Traced(span.startSpan(), parent);
  }

  public static Traced tool(String name, String evidenceId) {
    Context parent = Context.current();
    SpanBuilder span =
        operation(parent, "execute_tool", name)
            .setAttribute("gen_ai.tool.name", name)
            .setAttribute("gen_ai.tool.call.id", evidenceId);
    return new Traced(span.startSpan(), parent);
  }

  /** The current span's context, for what it starts elsewhere; null outside any trace. */
  public static @Nullable String traceparent() {
    return asFields().get(TRACEPARENT);
  }

  /** The same as a header or a field of MCP's {@code _meta}; empty outside any trace. */
  public static Map<String, String> asFields() {
    Map<String, String> fields = new HashMap<>();
    W3CTraceContextPropagator.getInstance()
        .inject(Context.current(), fields, (unused, name, value) -> fields.put(name, value));
    return fields;
  }

  /** The same as a program's environment. */
  public static Map<String, String> asVariables() {
    String context = traceparent();
    return context == null ? Map.of() : Map.of("TRACEPARENT", context);
  }

  /** The work, set to run within the current span on whichever thread takes it. */
  public static <T> Callable<T> carried(Callable<T> work) {
    return Context.current().wrap(work);
  }

  /** Runs each piece of work on a new virtual thread, under the span that is current now. */
  public static Executor carriedToVirtualThreads() {
    return Context.current().wrap((Executor) Thread::startVirtualThread);
  }

  /** Cache reads and writes are part of {@code input}. */
  public void used(long input, long output, long cacheRead, long cacheWrite) {
    span.setAttribute("gen_ai.usage.input_tokens", input)
        .setAttribute("gen_ai.usage.output_tokens", output)
        .setAttribute("gen_ai.usage.cache_read.input_tokens", cacheRead)
        .setAttribute("gen_ai.usage.cache_creation.input_tokens", cacheWrite);
  }

  public void failed(Enum<?> kind) {
    span.setStatus(StatusCode.ERROR).setAttribute("error.type", lower(kind.name()));
  }

  /** Notes how an attempt ended, and returns that. */
  public SpecificRecord ended(SpecificRecord outcome) {
    span.setAttribute("muster.outcome", lower(outcome.getSchema().getName()));
    if (outcome instanceof Failure failure) {
      failed(failure.getReason());
    } else if (outcome instanceof Report report) {
      span.setAttribute("muster.status", lower(report.getStatus().name()));
      if (report.getStatus() == Status.FAILED) {
        failed(report.getReason());
      }
    }
    return outcome;
  }

  @Override
  public void close() {
    scope.close();
    span.end();
  }

  private static SpanBuilder operation(Context parent, String operation, String subject) {
    return Objects.requireNonNullElse(parent.get(TRACER), NO_TRACER)
        .spanBuilder(operation + " " + subject)
        .setParent(parent)
        .setAttribute("gen_ai.operation.name", operation);
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }

  private static final class DispatchFields implements TextMapGetter<Dispatch> {
    @Override
    public @Nullable String get(@Nullable Dispatch dispatch, String key) {
      return dispatch != null && key.equals(TRACEPARENT) ? dispatch.getTraceparent() : null;
    }
  }
}
