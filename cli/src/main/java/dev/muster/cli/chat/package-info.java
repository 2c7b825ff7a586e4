/** A conversation in the terminal. */
@NullMarked
package dev.muster.cli.chat;

import org.jspecify.annotations.NullMarked;
