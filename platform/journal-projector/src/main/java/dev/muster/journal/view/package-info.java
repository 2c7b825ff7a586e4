/** Each task's journal in a store: what is let in, how it is read, and when it is dropped. */
@NullMarked
package dev.muster.journal.view;

import org.jspecify.annotations.NullMarked;
