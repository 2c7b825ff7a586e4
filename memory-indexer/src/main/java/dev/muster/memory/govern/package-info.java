/** The rules that decide what is remembered, as plain Java over the master records. */
@NullMarked
package dev.muster.memory.govern;

import org.jspecify.annotations.NullMarked;
