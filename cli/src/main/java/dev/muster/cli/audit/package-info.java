/** The command that checks recorded decisions against a replay. */
@NullMarked
package dev.muster.cli.audit;

import org.jspecify.annotations.NullMarked;
