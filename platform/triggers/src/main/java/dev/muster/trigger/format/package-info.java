/** Reads records' bytes as JSON, and writes results as bytes. */
@NullMarked
package dev.muster.trigger.format;

import org.jspecify.annotations.NullMarked;
