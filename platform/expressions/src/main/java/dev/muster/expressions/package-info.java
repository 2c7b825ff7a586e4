/** Bounds the work that someone else's expression, schema or pattern can cause. */
@NullMarked
package dev.muster.expressions;

import org.jspecify.annotations.NullMarked;
