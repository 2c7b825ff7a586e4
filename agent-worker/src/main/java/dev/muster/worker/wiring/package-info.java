/** Puts a worker together from muster.yaml and a connection. */
@NullMarked
package dev.muster.worker.wiring;

import org.jspecify.annotations.NullMarked;
