/** The content-addressed store of values that are too large for a record. */
@NullMarked
package dev.muster.gateway.artifact;

import org.jspecify.annotations.NullMarked;
