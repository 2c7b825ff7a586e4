/** The one codec between Avro records and the plain JSON that people read and write. */
@NullMarked
package dev.muster.schemas.json;

import org.jspecify.annotations.NullMarked;
