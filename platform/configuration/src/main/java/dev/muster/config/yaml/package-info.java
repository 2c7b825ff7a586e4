/** Reads YAML as plain JSON, for muster.yaml and task files alike. */
@NullMarked
package dev.muster.config.yaml;

import org.jspecify.annotations.NullMarked;
