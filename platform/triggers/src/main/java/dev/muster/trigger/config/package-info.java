/** The triggers section of muster.yaml. */
@NullMarked
package dev.muster.trigger.config;

import org.jspecify.annotations.NullMarked;
