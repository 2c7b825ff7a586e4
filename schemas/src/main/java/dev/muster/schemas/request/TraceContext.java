package dev.muster.schemas.request;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the W3C trace context of a record. */
public final class TraceContext {
  private static final Pattern TRACEPARENT =
      Pattern.compile("[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}");

  private TraceContext() {}

  /** As the W3C asks, a malformed context starts a new trace and fails nothing. */
  public static @Nullable String ifValid(@Nullable String traceparent) {
    return traceparent != null && TRACEPARENT.matcher(traceparent).matches() ? traceparent : null;
  }
}
