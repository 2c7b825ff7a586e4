/** The commands that govern memory. */
@NullMarked
package dev.muster.cli.memory;

import org.jspecify.annotations.NullMarked;
