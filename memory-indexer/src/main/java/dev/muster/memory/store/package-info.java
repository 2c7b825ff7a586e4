/** The layout of the master records in a key-value store. */
@NullMarked
package dev.muster.memory.store;

import org.jspecify.annotations.NullMarked;
