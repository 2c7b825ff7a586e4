/** OpenTelemetry spans of attempts, model calls and tool calls, under the GenAI names. */
@NullMarked
package dev.muster.runtime.trace;

import org.jspecify.annotations.NullMarked;
