/** A worker's side of the protocol with the scheduler, over Kafka and HTTP. */
@NullMarked
package dev.muster.worker.connection;

import org.jspecify.annotations.NullMarked;
