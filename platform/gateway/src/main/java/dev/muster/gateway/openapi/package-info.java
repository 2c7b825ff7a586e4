/** The OpenAPI document of every service's routes. */
@NullMarked
package dev.muster.gateway.openapi;

import org.jspecify.annotations.NullMarked;
