/** The Lucene indexes, which are derived from the master records and can be deleted. */
@NullMarked
package dev.muster.memory.search;

import org.jspecify.annotations.NullMarked;
