/** Starts the scheduler and its intake. */
@NullMarked
package dev.muster.scheduler.wiring;

import org.jspecify.annotations.NullMarked;
