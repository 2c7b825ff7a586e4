/** Indexes tasks for search, and adds up what they cost. */
@NullMarked
package dev.muster.index;

import org.jspecify.annotations.NullMarked;
