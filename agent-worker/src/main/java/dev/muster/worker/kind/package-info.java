/** Builds the agents and tools that muster.yaml describes. */
@NullMarked
package dev.muster.worker.kind;

import org.jspecify.annotations.NullMarked;
