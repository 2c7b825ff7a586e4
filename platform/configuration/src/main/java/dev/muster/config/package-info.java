/** Reads muster.yaml strictly, and hands each section to the code that owns it. */
@NullMarked
package dev.muster.config;

import org.jspecify.annotations.NullMarked;
