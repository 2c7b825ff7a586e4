/** The built-in agent that runs one child for each row of a table. */
@NullMarked
package dev.muster.worker.batch;

import org.jspecify.annotations.NullMarked;
