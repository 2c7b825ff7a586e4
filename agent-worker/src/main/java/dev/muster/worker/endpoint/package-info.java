/** Serves an agent's own program its models and tools, on loopback, as journalled steps. */
@NullMarked
package dev.muster.worker.endpoint;

import org.jspecify.annotations.NullMarked;
