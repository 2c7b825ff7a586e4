package dev.muster.kit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The roles of which a route's caller needs one; none makes the route open to all. Without this, a
 * GET needs {@link Role#READ} and anything else {@link Role#OPERATE}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Needs {
  Role[] value();
}
