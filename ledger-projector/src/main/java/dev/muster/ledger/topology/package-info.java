/** The Kafka Streams shell around the ledger's rules. */
@NullMarked
package dev.muster.ledger.topology;

import org.jspecify.annotations.NullMarked;
