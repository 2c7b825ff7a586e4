package dev.muster.kit.access;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Routing;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.Role;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.env.Environment;
import io.micronaut.core.order.Ordered;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MutableHttpResponse;
import io.micronaut.http.annotation.RequestFilter;
import io.micronaut.http.annotation.ResponseFilter;
import io.micronaut.http.annotation.ServerFilter;
import io.micronaut.web.router.RouteAttributes;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Stands before every route of every service. */
@Context
@ServerFilter(ServerFilter.MATCH_ALL_PATTERN)
final class AccessFilter implements Ordered {
  private static final String BEARER = "Bearer ";

  private final Tokens tokens;

  AccessFilter(Environment environment) {
    tokens =
        Tokens.parse(
            environment
                .getProperty("muster.tokens", String.class)
                .orElseGet(() -> System.getenv().getOrDefault(Tokens.VARIABLE, "")));
    String host =
        environment.getProperty("micronaut.server.host", String.class).orElse("localhost");
    if (tokens.isEmpty() && !Loopback.isName(host)) {
      throw new InvalidInputException(
          "Other machines could reach " + host + ", so set " + Tokens.VARIABLE + " first.");
    }
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  @RequestFilter
  Optional<HttpResponse<?>> admit(HttpRequest<?> request) {
    try {
      List<Role> needed = rolesFor(request);
      request.setAttribute(
          Caller.ATTRIBUTE, tokens.isEmpty() ? local(request) : bearer(request, needed));
      return Optional.empty();
    } catch (ApiException refusal) {
      MutableHttpResponse<?> reply = refusal.reply();
      if (reply.getStatus() == HttpStatus.UNAUTHORIZED) {
        reply.header(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
      }
      return Optional.of(reply);
    }
  }

  @ResponseFilter
  void forbidSniffing(MutableHttpResponse<?> response) {
    response.getHeaders().set("X-Content-Type-Options", "nosniff");
  }

  /** A web page can make a browser on this machine call us; Host and Origin give it away. */
  private static Caller local(HttpRequest<?> request) {
    InetAddress peer = request.getRemoteAddress().getAddress();
    String host = request.getHeaders().findFirst(HttpHeaders.HOST).orElse("");
    if (peer == null || !peer.isLoopbackAddress() || !Loopback.isName(host)) {
      throw forbidden("Without tokens, this server answers only on loopback, as localhost.");
    }
    String origin = request.getHeaders().get(HttpHeaders.ORIGIN);
    if (origin != null && !origin.equalsIgnoreCase("http://" + host)) {
      throw forbidden("Without tokens, this server answers no page but its own.");
    }
    return Caller.LOCAL;
  }

  private Caller bearer(HttpRequest<?> request, List<Role> needed) {
    Optional<Caller> holder =
        request
            .getHeaders()
            .getAuthorization()
            .filter(value -> value.regionMatches(true, 0, BEARER, 0, BEARER.length()))
            .flatMap(value -> tokens.holderOf(value.substring(BEARER.length()).strip()));
    if (needed.isEmpty()) {
      return holder.orElse(Caller.ANONYMOUS);
    }
    Caller caller = holder.orElseThrow(ApiException::unauthorized);
    if (needed.stream().noneMatch(caller.roles()::contains)) {
      String roles = needed.stream().map(Role::label).collect(Collectors.joining(" or "));
      throw forbidden("This needs the role " + roles + ", which " + caller.principal() + " lacks.");
    }
    return caller;
  }

  private static List<Role> rolesFor(HttpRequest<?> request) {
    // With no handler here, the request is answered with 404 or checked where it is forwarded.
    if (RouteAttributes.getRouteInfo(request).isEmpty()) {
      return List.of(Role.values());
    }
    return Routing.served(request)
        .orElseThrow(() -> forbidden("This route is not in the catalogue, so nobody may call it."))
        .roles();
  }

  private static ApiException forbidden(String message) {
    return new ApiException(HttpStatus.FORBIDDEN, "forbidden", message);
  }
}
