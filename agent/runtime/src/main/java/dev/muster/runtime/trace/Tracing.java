package dev.muster.runtime.trace;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanBuilder;
import io.opentelemetry.api.trace.TraceId;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.TracerProvider;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigurationException;
import io.opentelemetry.sdk.trace.IdGenerator;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a worker's spans go: nowhere, unless OpenTelemetry's own variables name a collector. */
public final class Tracing implements AutoCloseable {
  /** Records nothing, but still hands a request's trace context on to children and tools. */
  public static final Tracing OFF = new Tracing(null);

  private static final ThreadLocal<@Nullable String> NEXT_TRACE_ID = new ThreadLocal<>();

  private final @Nullable OpenTelemetrySdk sdk;
  private final Tracer tracer;

  public Tracing(@Nullable OpenTelemetrySdk sdk) {
    this.sdk = sdk;
    this.tracer = (sdk == null ? TracerProvider.noop() : sdk.getTracerProvider()).get("dev.muster");
  }

  public static Tracing from(Map<String, String> environment) {
    if (environment.getOrDefault("OTEL_EXPORTER_OTLP_ENDPOINT", "").isBlank()
        && environment.getOrDefault("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "").isBlank()) {
      return OFF;
    }
    Map<String, String> settings = new HashMap<>();
    settings.put("otel.service.name", "muster-worker");
    settings.put("otel.exporter.otlp.protocol", "http/protobuf");
    environment.forEach(
        (name, value) -> settings.put(name.toLowerCase(Locale.ROOT).replace('_', '.'), value));
    settings.keySet().removeIf(name -> !name.startsWith("otel."));
    // Left on, these would default to a collector that nobody named.
    settings.put("otel.metrics.exporter", "none");
    settings.put("otel.logs.exporter", "none");
    try {
      return new Tracing(
          AutoConfiguredOpenTelemetrySdk.builder()
              .addPropertiesCustomizer(unused -> settings)
              .addTracerProviderCustomizer((spans, unused) -> spans.setIdGenerator(new TaskIds()))
              .disableShutdownHook()
              .build()
              .getOpenTelemetrySdk());
    } catch (ConfigurationException e) {
      throw new InvalidInputException("an OTEL_ variable is wrong: " + e.getMessage(), e);
    }
  }

  /** Sends the spans that are still waiting. */
  @Override
  public void close() {
    if (sdk != null) {
      sdk.close();
    }
  }

  Tracer tracer() {
    return tracer;
  }

  /** If the span has no parent, its trace's id comes from the task, so all attempts share it. */
  Span start(SpanBuilder span, AttemptRef ref, long deadlineMs) {
    if (sdk == null) {
      return span.startSpan();
    }
    String task = ref.getIncarnation() + "/" + deadlineMs + "/" + ref.getTaskId();
    NEXT_TRACE_ID.set(Hashes.sha256(task).substring(0, TraceId.getLength()));
    try {
      return span.startSpan();
    } finally {
      NEXT_TRACE_ID.remove();
    }
  }

  private static final class TaskIds implements IdGenerator {
    @Override
    public String generateSpanId() {
      return IdGenerator.random().generateSpanId();
    }

    @Override
    public String generateTraceId() {
      return Objects.requireNonNullElseGet(
          NEXT_TRACE_ID.get(), IdGenerator.random()::generateTraceId);
    }
  }
}
