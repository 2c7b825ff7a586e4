/** The work that {@code muster bench} measures, and its figures. */
@NullMarked
package dev.muster.cli.bench;

import org.jspecify.annotations.NullMarked;
