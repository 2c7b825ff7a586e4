/** The commands that read a task's journal: trace, replay and fork. */
@NullMarked
package dev.muster.cli.debug;

import org.jspecify.annotations.NullMarked;
