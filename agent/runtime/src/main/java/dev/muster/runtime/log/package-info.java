/** What people watch of a task: what its programs print, and its model's replies as they come. */
@NullMarked
package dev.muster.runtime.log;

import org.jspecify.annotations.NullMarked;
