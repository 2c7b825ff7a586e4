/** Makes tasks of records, firings and webhooks, and delivers their results. */
@NullMarked
package dev.muster.trigger;

import org.jspecify.annotations.NullMarked;
