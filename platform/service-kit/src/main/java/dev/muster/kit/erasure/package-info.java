/** What every service needs to erase a user from its store, and to keep them out of it. */
@NullMarked
package dev.muster.kit.erasure;

import org.jspecify.annotations.NullMarked;
