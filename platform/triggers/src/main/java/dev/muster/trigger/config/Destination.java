package dev.muster.trigger.config;

import dev.muster.expressions.Expression;
import org.jspecify.annotations.Nullable;

/**
 * A trigger's {@code to}.
 *
 * @param when which results are delivered; all if null
 * @param value their shape; the report if null
 */
public record Destination(SinkConfig sink, @Nullable Expression when, @Nullable Expression value) {}
