/** The model kind of agent: a loop that code owns, in which a model fills the slots. */
@NullMarked
package dev.muster.kernel;

import org.jspecify.annotations.NullMarked;
