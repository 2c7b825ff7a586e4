/** The beans and HTTP routes of the ledger role. */
@NullMarked
package dev.muster.ledger.wiring;

import org.jspecify.annotations.NullMarked;
