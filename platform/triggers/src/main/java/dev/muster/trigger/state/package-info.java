/** The state that all instances share, and the transactions that change it. */
@NullMarked
package dev.muster.trigger.state;

import org.jspecify.annotations.NullMarked;
