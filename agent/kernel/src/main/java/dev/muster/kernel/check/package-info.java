/** The checks that code runs on a model's work, each in the form of a tool. */
@NullMarked
package dev.muster.kernel.check;

import org.jspecify.annotations.NullMarked;
