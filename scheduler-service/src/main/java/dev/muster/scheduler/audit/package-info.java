/** Replays the admission topic, and compares the outcome with the recorded decisions. */
@NullMarked
package dev.muster.scheduler.audit;

import org.jspecify.annotations.NullMarked;
