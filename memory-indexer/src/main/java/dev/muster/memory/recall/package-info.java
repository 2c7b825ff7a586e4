/** Answers a query: two searches, fused, then checked against the master records. */
@NullMarked
package dev.muster.memory.recall;

import org.jspecify.annotations.NullMarked;
