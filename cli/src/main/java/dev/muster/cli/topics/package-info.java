/** Commands that publish to and read from the topics themselves. */
@NullMarked
package dev.muster.cli.topics;

import org.jspecify.annotations.NullMarked;
