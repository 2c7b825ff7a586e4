/** Runs the triggers of a project. */
@NullMarked
package dev.muster.trigger.service;

import org.jspecify.annotations.NullMarked;
