/** What a ledger accepts, and how a command changes it. */
@NullMarked
package dev.muster.ledger.rules;

import org.jspecify.annotations.NullMarked;
