/** What batches, the scheduler and the ledger agree on about rows. */
@NullMarked
package dev.muster.schemas.rows;

import org.jspecify.annotations.NullMarked;
