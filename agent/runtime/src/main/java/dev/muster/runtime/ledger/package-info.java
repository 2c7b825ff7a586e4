/** A task's way to its ledger. */
@NullMarked
package dev.muster.runtime.ledger;

import org.jspecify.annotations.NullMarked;
