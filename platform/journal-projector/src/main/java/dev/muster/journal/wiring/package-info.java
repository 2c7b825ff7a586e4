/** Starts the journal service and serves its route. */
@NullMarked
package dev.muster.journal.wiring;

import org.jspecify.annotations.NullMarked;
