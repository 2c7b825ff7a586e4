/** Reads the index's topics, and keeps its changelog. */
@NullMarked
package dev.muster.index.feed;

import org.jspecify.annotations.NullMarked;
