/** Ordered keys and Avro values over any sorted store, free of Kafka Streams. */
@NullMarked
package dev.muster.kit.store;

import org.jspecify.annotations.NullMarked;
