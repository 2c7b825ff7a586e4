/** Prometheus metrics, read afresh from committed state at each scrape. */
@NullMarked
package dev.muster.kit.metrics;

import org.jspecify.annotations.NullMarked;
