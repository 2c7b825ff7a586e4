/** Rewrites JSON Schemas into what providers accept. The kernel checks against the originals. */
@NullMarked
package dev.muster.models.schema;

import org.jspecify.annotations.NullMarked;
