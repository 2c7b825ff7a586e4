/** Writes: each is published to a topic, and answered from the scheduler's decisions. */
@NullMarked
package dev.muster.gateway.control;

import org.jspecify.annotations.NullMarked;
