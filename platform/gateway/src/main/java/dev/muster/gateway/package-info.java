/** The HTTP API for writes, artifacts and events. */
@NullMarked
package dev.muster.gateway;

import org.jspecify.annotations.NullMarked;
