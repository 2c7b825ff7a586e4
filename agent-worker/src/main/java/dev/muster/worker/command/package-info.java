/** Runs a program as an agent. */
@NullMarked
package dev.muster.worker.command;

import org.jspecify.annotations.NullMarked;
