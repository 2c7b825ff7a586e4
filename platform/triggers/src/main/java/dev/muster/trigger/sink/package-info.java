/** Follows a trigger's tasks, and delivers their results. */
@NullMarked
package dev.muster.trigger.sink;

import org.jspecify.annotations.NullMarked;
