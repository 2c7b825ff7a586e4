/** Who may call which route: bearer tokens and roles, or else this machine only. */
@NullMarked
package dev.muster.kit.access;

import org.jspecify.annotations.NullMarked;
