/** Runs one attempt at a task, under its timeouts, and checks the report before it is sent. */
@NullMarked
package dev.muster.runtime.attempt;

import org.jspecify.annotations.NullMarked;
