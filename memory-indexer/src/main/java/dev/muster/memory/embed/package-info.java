/** Turns text into vectors, in process or through an endpoint. */
@NullMarked
package dev.muster.memory.embed;

import org.jspecify.annotations.NullMarked;
