/** Runs other programs so that none of them, nor anything they start, outlives the worker. */
@NullMarked
package dev.muster.runtime.process;

import org.jspecify.annotations.NullMarked;
