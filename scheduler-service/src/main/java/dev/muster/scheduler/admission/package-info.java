/** The state machine that decides who runs: no clock, no randomness and no I/O but its store. */
@NullMarked
package dev.muster.scheduler.admission;

import org.jspecify.annotations.NullMarked;
