/** A task's access to memory, with its scopes and evidence filled in by the runtime. */
@NullMarked
package dev.muster.runtime.memory;

import org.jspecify.annotations.NullMarked;
