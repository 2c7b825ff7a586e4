/** Where tasks come from. */
@NullMarked
package dev.muster.trigger.source;

import org.jspecify.annotations.NullMarked;
