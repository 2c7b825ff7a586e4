/** Turns the scheduler's decisions and the journals into entries. */
@NullMarked
package dev.muster.index.projection;

import org.jspecify.annotations.NullMarked;
