/** Runs changed agents on past tasks' input, and keeps them from changing anything. */
@NullMarked
package dev.muster.worker.backtest;

import org.jspecify.annotations.NullMarked;
