/** Task files in, progress and reports out. */
@NullMarked
package dev.muster.cli.tasks;

import org.jspecify.annotations.NullMarked;
