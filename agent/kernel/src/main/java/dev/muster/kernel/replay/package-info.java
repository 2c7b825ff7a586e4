/** Reads recorded journals: replays them, forks them, and walks from a claim to its source. */
@NullMarked
package dev.muster.kernel.replay;

import org.jspecify.annotations.NullMarked;
