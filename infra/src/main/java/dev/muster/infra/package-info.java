/** A one-node Kafka cluster that runs inside the process, for one machine. */
@NullMarked
package dev.muster.infra;

import org.jspecify.annotations.NullMarked;
