/** Finds tasks, their failures and their costs. */
@NullMarked
package dev.muster.cli.search;

import org.jspecify.annotations.NullMarked;
