/** Rewrites JSON Schemas into what providers accept. The kernel checks against the originals. */
@NullMarked
package dev.muster.worker.model.schema;

import org.jspecify.annotations.NullMarked;
