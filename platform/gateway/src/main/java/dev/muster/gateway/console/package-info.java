/** Serves the web console's files, which are under {@code console/} in the resources. */
@NullMarked
package dev.muster.gateway.console;

import org.jspecify.annotations.NullMarked;
