/** How a command finds a running stack and calls it. */
@NullMarked
package dev.muster.cli.connection;

import org.jspecify.annotations.NullMarked;
