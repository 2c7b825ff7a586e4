package dev.muster.kit.access;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Routing;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.Role;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.env.Environment;
import io.micronaut.core.order.Ordered;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpMethod;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MutableHttpResponse;
import io.micronaut.http.annotation.RequestFilter;
import io.micronaut.http.annotation.ResponseFilter;
import io.micronaut.http.annotation.ServerFilter;
import io.micronaut.web.router.RouteAttributes;
import java.net.InetAddress;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Stands before every route of every service. */
@Context
@ServerFilter(ServerFilter.MATCH_ALL_PATTERN)
final class AccessFilter implements Ordered {
  private static final String BEARER = "Bearer ";
  private static final Pattern WEBHOOK = Pattern.compile("/hooks/[^/]+");

  private final Tokens tokens;
  private final Optional<OidcTokens> provider =
      OidcTokens.from(System.getenv(), InstantSource.system());

  AccessFilter(Environment environment) {
    tokens =
        Tokens.parse(
            environment
                .getProperty("muster.tokens", String.class)
                .orElseGet(() -> System.getenv().getOrDefault(Tokens.VARIABLE, "")));
    String host =
        environment.getProperty("micronaut.server.host", String.class).orElse("localhost");
    if (isOpen() && !Loopback.isName(host)) {
      throw new InvalidInputException(
          "Other machines could reach " + host + ", so set " + Tokens.VARIABLE + " first.");
    }
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  /** A provider's token may need its keys fetched, which the event loop must not wait for. */
  @RequestFilter
  CompletableFuture<Optional<HttpResponse<?>>> admit(HttpRequest<?> request) {
    Optional<String> token =
        request
            .getHeaders()
            .getAuthorization()
            .filter(value -> value.regionMatches(true, 0, BEARER, 0, BEARER.length()))
            .map(value -> value.substring(BEARER.length()).strip());
    return provider.isPresent() && token.isPresent()
        ? CompletableFuture.supplyAsync(() -> refusalOf(request, token), Thread::startVirtualThread)
        : CompletableFuture.completedFuture(refusalOf(request, token));
  }

  private Optional<HttpResponse<?>> refusalOf(HttpRequest<?> request, Optional<String> token) {
    try {
      request.setAttribute(Caller.ATTRIBUTE, callerOf(request, token));
      return Optional.empty();
    } catch (ApiException refusal) {
      MutableHttpResponse<?> reply = refusal.reply();
      if (reply.getStatus() == HttpStatus.UNAUTHORIZED) {
        reply.header(
            HttpHeaders.WWW_AUTHENTICATE,
            token.isPresent() ? "Bearer error=\"invalid_token\"" : "Bearer");
      } else if (reply.getStatus() == HttpStatus.FORBIDDEN && token.isPresent()) {
        reply.header(HttpHeaders.WWW_AUTHENTICATE, "Bearer error=\"insufficient_scope\"");
      }
      return Optional.of(reply);
    }
  }

  private Caller callerOf(HttpRequest<?> request, Optional<String> token) {
    // A webhook comes from outside, and its signature stands in for a token.
    if (request.getMethod() == HttpMethod.POST && WEBHOOK.matcher(request.getPath()).matches()) {
      return Caller.ANONYMOUS;
    }
    List<Role> needed = rolesFor(request);
    return isOpen() ? local(request) : bearer(token, needed);
  }

  private boolean isOpen() {
    return tokens.isEmpty() && provider.isEmpty();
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
    if (origin != null
        && !origin.equalsIgnoreCase((request.isSecure() ? "https://" : "http://") + host)) {
      throw forbidden("Without tokens, this server answers no page but its own.");
    }
    return Caller.LOCAL;
  }

  private Caller bearer(Optional<String> token, List<Role> needed) {
    Optional<Caller> holder = token.flatMap(tokens::holderOf);
    if (needed.isEmpty()) {
      return holder.orElse(Caller.ANONYMOUS);
    }
    Caller caller =
        holder
            .or(() -> provider.flatMap(issuer -> token.map(issuer::holderOf)))
            .orElseThrow(ApiException::unauthorized);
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
