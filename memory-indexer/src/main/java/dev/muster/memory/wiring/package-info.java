/** Micronaut beans and HTTP routes of the memory role. */
@NullMarked
package dev.muster.memory.wiring;

import org.jspecify.annotations.NullMarked;
