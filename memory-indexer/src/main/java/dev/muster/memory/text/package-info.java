/** Reads English and Chinese text: its search terms, what it claims, and how two claims relate. */
@NullMarked
package dev.muster.memory.text;

import org.jspecify.annotations.NullMarked;
