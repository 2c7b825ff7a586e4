/** What a launcher tells every service, and what every service tells it. */
@NullMarked
package dev.muster.kit;

import org.jspecify.annotations.NullMarked;
