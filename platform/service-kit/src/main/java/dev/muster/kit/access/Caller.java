package dev.muster.kit.access;

import dev.muster.schemas.routes.Role;
import io.micronaut.http.HttpRequest;
import java.util.Set;

/** Who is calling, and what they may do. */
public record Caller(String principal, Set<Role> roles) {
  /** Anyone on this machine, when the stack has no tokens. */
  static final Caller LOCAL = new Caller("local", Set.of(Role.values()));

  /** Whoever calls an open route without a token. */
  static final Caller ANONYMOUS = new Caller("anonymous", Set.of());

  static final String ATTRIBUTE = Caller.class.getName();

  public static Caller of(HttpRequest<?> request) {
    return request.getAttribute(ATTRIBUTE, Caller.class).orElseThrow();
  }
}
