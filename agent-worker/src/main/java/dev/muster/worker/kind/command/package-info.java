/** Runs a program as an agent. */
@NullMarked
package dev.muster.worker.kind.command;

import org.jspecify.annotations.NullMarked;
