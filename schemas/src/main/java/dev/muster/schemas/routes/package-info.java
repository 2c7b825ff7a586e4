/** The catalogue of HTTP routes, the client that calls them, and their OpenAPI document. */
@NullMarked
package dev.muster.schemas.routes;

import org.jspecify.annotations.NullMarked;
