/** The library for writing Muster agents and tools. */
@NullMarked
package dev.muster.api;

import org.jspecify.annotations.NullMarked;
