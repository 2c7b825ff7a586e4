/** Reaching HTTP servers outside the installation. */
@NullMarked
package dev.muster.schemas.http;

import org.jspecify.annotations.NullMarked;
