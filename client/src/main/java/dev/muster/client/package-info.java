/** Submit tasks to Muster and consume their reports. */
@NullMarked
package dev.muster.client;

import org.jspecify.annotations.NullMarked;
