/** The scheduler's reads over HTTP. */
@NullMarked
package dev.muster.scheduler.query;

import org.jspecify.annotations.NullMarked;
