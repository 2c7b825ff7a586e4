/** The Kafka Streams shell around the memory rules. */
@NullMarked
package dev.muster.memory.topology;

import org.jspecify.annotations.NullMarked;
