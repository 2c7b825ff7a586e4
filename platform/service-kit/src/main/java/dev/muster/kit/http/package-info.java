/** Plain JSON replies, errors and health, the same on every service. */
@NullMarked
package dev.muster.kit.http;

import org.jspecify.annotations.NullMarked;
