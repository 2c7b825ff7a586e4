/** Runs the state machine on the admission topic, and sends each event where it belongs. */
@NullMarked
package dev.muster.scheduler.topology;

import org.jspecify.annotations.NullMarked;
