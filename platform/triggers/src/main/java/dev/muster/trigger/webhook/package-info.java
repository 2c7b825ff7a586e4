/** Signed webhooks, in and out. */
@NullMarked
package dev.muster.trigger.webhook;

import org.jspecify.annotations.NullMarked;
