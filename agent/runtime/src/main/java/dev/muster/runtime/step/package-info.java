/** Journals an agent's steps, so that a later attempt repeats none of them and keeps their cost. */
@NullMarked
package dev.muster.runtime.step;

import org.jspecify.annotations.NullMarked;
