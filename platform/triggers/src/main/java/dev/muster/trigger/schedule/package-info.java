/** When a scheduled trigger fires. */
@NullMarked
package dev.muster.trigger.schedule;

import org.jspecify.annotations.NullMarked;
