/** The check that every request passes before the scheduler sees it. */
@NullMarked
package dev.muster.schemas.request;

import org.jspecify.annotations.NullMarked;
