/**
 * Talks to model providers over HTTP: one call, no retries, with true usage and classified errors.
 */
@NullMarked
package dev.muster.models;

import org.jspecify.annotations.NullMarked;
