/** The entries in Lucene, and the queries on them. */
@NullMarked
package dev.muster.index.store;

import org.jspecify.annotations.NullMarked;
