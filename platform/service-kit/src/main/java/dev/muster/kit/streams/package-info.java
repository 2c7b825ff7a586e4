/** Runs a projector as a Kafka Streams application, and reads its committed state. */
@NullMarked
package dev.muster.kit.streams;

import org.jspecify.annotations.NullMarked;
