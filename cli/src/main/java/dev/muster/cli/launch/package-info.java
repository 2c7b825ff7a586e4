/** The commands that start something: run, dev, bench, serve and worker. */
@NullMarked
package dev.muster.cli.launch;

import org.jspecify.annotations.NullMarked;
