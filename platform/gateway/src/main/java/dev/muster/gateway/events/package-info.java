/** Topics as streams of Server-Sent Events. */
@NullMarked
package dev.muster.gateway.events;

import org.jspecify.annotations.NullMarked;
