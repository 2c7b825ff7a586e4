/** Leads each erasure through the services, and keeps track of those that there have been. */
@NullMarked
package dev.muster.gateway.erasure;

import org.jspecify.annotations.NullMarked;
