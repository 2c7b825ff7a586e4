/** The topics of an installation, and how a process reaches them. */
@NullMarked
package dev.muster.schemas.topics;

import org.jspecify.annotations.NullMarked;
