/** The commands that prepare and check a project or a cluster. */
@NullMarked
package dev.muster.cli.setup;

import org.jspecify.annotations.NullMarked;
