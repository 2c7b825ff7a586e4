/** The commands that read and settle a ledger. */
@NullMarked
package dev.muster.cli.ledger;

import org.jspecify.annotations.NullMarked;
