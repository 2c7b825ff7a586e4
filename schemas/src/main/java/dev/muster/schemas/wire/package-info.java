/** Avro records as bytes, on topics and in stores. */
@NullMarked
package dev.muster.schemas.wire;

import org.jspecify.annotations.NullMarked;
