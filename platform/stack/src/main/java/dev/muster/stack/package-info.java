/** Starts brokers, services and workers in one process, and is how commands reach their code. */
@NullMarked
package dev.muster.stack;

import org.jspecify.annotations.NullMarked;
