package dev.muster.kit.http;

import dev.muster.schemas.routes.Route;
import dev.muster.schemas.routes.ServiceName;
import io.micronaut.context.annotation.Requires;
import io.micronaut.context.env.Environment;
import io.micronaut.core.annotation.Order;
import io.micronaut.http.HttpMethod;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.ServerHttpRequest;
import io.micronaut.http.annotation.RequestFilter;
import io.micronaut.http.annotation.ServerFilter;
import io.micronaut.http.body.ByteBody.SplitBackpressureMode;
import io.micronaut.http.uri.UriMatchTemplate;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import io.micronaut.web.router.RouteAttributes;
import java.io.IOException;
import java.net.ConnectException;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Passes a gateway's requests on to the services that run in other processes. Any instance of a
 * service will do, since it finds the owner. The caller's token goes along, and is checked there.
 */
@ServerFilter
@Requires(property = "muster.distributed", value = "true")
final class Peers {
  private static final String API = Route.API + "/**";

  private final Map<Route, UriMatchTemplate> templates = new EnumMap<>(Route.class);
  private final Forwarder forwarder;
  private final Map<String, List<String>> instances = new HashMap<>();
  private final Map<String, Integer> lastAnswered = new ConcurrentHashMap<>();

  Peers(Forwarder forwarder, Environment environment) {
    this.forwarder = forwarder;
    for (Route route : Route.values()) {
      if (route.owner() != null && route.owner() != ServiceName.GATEWAY) {
        templates.put(route, UriMatchTemplate.of(route.template()));
      }
    }
    environment
        .getProperties("muster.peers")
        .forEach(
            (service, urls) ->
                instances.put(
                    service,
                    urls.toString().isEmpty() ? List.of() : List.of(urls.toString().split(" "))));
  }

  /** A route consumes its body, and may only then find that another instance has to answer. */
  @Order(1)
  @RequestFilter(API)
  CompletableFuture<HttpRequest<?>> keepBody(HttpRequest<?> request) {
    if (request.getMethod() == HttpMethod.GET || ownerOf(request).isEmpty()) {
      return CompletableFuture.completedFuture(request);
    }
    return ((ServerHttpRequest<?>) request)
        .byteBody()
        .split(SplitBackpressureMode.FASTEST)
        .buffer()
        .thenApply(body -> request.setAttribute(Forwarder.BODY, body.toByteArray()));
  }

  @Order(2)
  @RequestFilter(API)
  @ExecuteOn(TaskExecutors.BLOCKING)
  Optional<HttpResponse<?>> passOn(HttpRequest<?> request) {
    if (RouteAttributes.getRouteInfo(request).isPresent()
        || request.getHeaders().contains(Forwarder.HOP)) {
      return Optional.empty();
    }
    return ownerOf(request)
        .flatMap(
            service ->
                Optional.ofNullable(instances.get(service))
                    .map(urls -> ask(service, urls, request)));
  }

  @RequestFilter(value = "/hooks/*", methods = HttpMethod.POST)
  @ExecuteOn(TaskExecutors.BLOCKING)
  Optional<HttpResponse<?>> passOnWebhook(HttpRequest<?> request) {
    String service = ServiceName.TRIGGERS.toString();
    List<String> urls = instances.get(service);
    if (urls == null || request.getHeaders().contains(Forwarder.HOP)) {
      return Optional.empty();
    }
    request.setAttribute(Forwarder.BODY, WebhookBody.read(request));
    return Optional.of(ask(service, urls, request));
  }

  /** Empty unless the route is one that another process may serve. */
  private Optional<String> ownerOf(HttpRequest<?> request) {
    return templates.entrySet().stream()
        .filter(entry -> entry.getKey().method().equals(request.getMethodName()))
        .filter(entry -> entry.getValue().match(request.getPath()).isPresent())
        .map(entry -> String.valueOf(entry.getKey().owner()))
        .findFirst();
  }

  private HttpResponse<?> ask(String service, List<String> urls, HttpRequest<?> request) {
    HttpResponse<?> reply =
        Forwarder.unavailable("the gateway was started without --peer " + service + "=URL");
    int first = lastAnswered.getOrDefault(service, 0);
    for (int tried = 0; tried < urls.size(); tried++) {
      int index = (first + tried) % urls.size();
      boolean mayHaveActed = true;
      try {
        reply = forwarder.send(request, urls.get(index), "peer");
        if (reply.getStatus() != HttpStatus.SERVICE_UNAVAILABLE) {
          lastAnswered.put(service, index);
          return reply;
        }
      } catch (IOException e) {
        mayHaveActed = !(e instanceof ConnectException);
        reply =
            Forwarder.unavailable(
                "the "
                    + service
                    + " service at "
                    + urls.get(index)
                    + " does not answer; try again");
      }
      lastAnswered.put(service, (index + 1) % urls.size());
      if (mayHaveActed && request.getMethod() != HttpMethod.GET) {
        break;
      }
    }
    return reply;
  }
}
