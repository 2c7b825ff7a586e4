/** A schema registry for one machine, which answers Confluent's REST calls. */
@NullMarked
package dev.muster.infra.registry;

import org.jspecify.annotations.NullMarked;
