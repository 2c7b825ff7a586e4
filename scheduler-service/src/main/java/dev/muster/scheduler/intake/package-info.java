/** Checks what arrives on requests and control, away from the scheduler's thread. */
@NullMarked
package dev.muster.scheduler.intake;

import org.jspecify.annotations.NullMarked;
