/** Makes a task of what a source has seen, and submits it. */
@NullMarked
package dev.muster.trigger.task;

import org.jspecify.annotations.NullMarked;
