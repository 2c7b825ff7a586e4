/** Builds the agents and tools that muster.yaml describes. */
@NullMarked
package dev.muster.worker.catalog;

import org.jspecify.annotations.NullMarked;
