/** Small pure functions and limits that every module must agree on. */
@NullMarked
package dev.muster.schemas.common;

import org.jspecify.annotations.NullMarked;
