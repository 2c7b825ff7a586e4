package dev.muster.kit.http;

import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Executable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Binds a controller's method to routes of the catalogue. */
@Executable
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Serves {
  Route[] value() default {};

  /** Binds it to every route that {@link Route#isAddressedCommand}. */
  boolean operatorCommands() default false;
}
