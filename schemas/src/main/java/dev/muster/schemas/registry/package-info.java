/** A small client of Confluent's Schema Registry API. */
@NullMarked
package dev.muster.schemas.registry;

import org.jspecify.annotations.NullMarked;
