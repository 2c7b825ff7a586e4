/** Starts the index service and serves its routes. */
@NullMarked
package dev.muster.index.wiring;

import org.jspecify.annotations.NullMarked;
