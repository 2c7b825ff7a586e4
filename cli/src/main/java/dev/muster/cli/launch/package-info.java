/** Starts brokers, services and workers: the commands run, dev, serve and worker. */
@NullMarked
package dev.muster.cli.launch;

import org.jspecify.annotations.NullMarked;
