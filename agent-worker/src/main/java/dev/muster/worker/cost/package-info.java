/** Bounds the work that someone else's expression, schema or pattern can cause. */
@NullMarked
package dev.muster.worker.cost;

import org.jspecify.annotations.NullMarked;
