/** What commands print and how they end: text for people, JSON lines for programs. */
@NullMarked
package dev.muster.cli.output;

import org.jspecify.annotations.NullMarked;
