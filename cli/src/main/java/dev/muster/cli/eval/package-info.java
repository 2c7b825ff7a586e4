/** Runs a task set many times, and compares set-ups by what their reports show. */
@NullMarked
package dev.muster.cli.eval;

import org.jspecify.annotations.NullMarked;
