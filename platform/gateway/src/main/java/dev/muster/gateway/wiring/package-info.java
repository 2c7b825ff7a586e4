/** The gateway's beans, and the routes that describe the stack. */
@NullMarked
package dev.muster.gateway.wiring;

import org.jspecify.annotations.NullMarked;
