/** The scheduler's tables, and drafts of changes to them that are applied whole or not at all. */
@NullMarked
package dev.muster.scheduler.admission.state;

import org.jspecify.annotations.NullMarked;
