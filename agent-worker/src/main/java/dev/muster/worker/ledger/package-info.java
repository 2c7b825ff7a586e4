/** A task's way to its ledger. */
@NullMarked
package dev.muster.worker.ledger;

import org.jspecify.annotations.NullMarked;
