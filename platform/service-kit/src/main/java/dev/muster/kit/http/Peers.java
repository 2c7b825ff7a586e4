package dev.muster.kit.http;

import io.micronaut.context.annotation.Requires;
import io.micronaut.context.env.Environment;
import io.micronaut.core.annotation.Order;
import io.micronaut.http.HttpMethod;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.RequestFilter;
import io.micronaut.http.annotation.ServerFilter;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import io.micronaut.web.router.RouteAttributes;
import java.io.IOException;
import java.net.ConnectException;
import java.net.http.HttpConnectTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Passes a gateway's requests on to the services that run in other processes. Any instance of a
 * service will do, since it finds the owner. The caller's token goes along, and is checked there.
 */
@ServerFilter
@Requires(property = "muster.distributed", value = "true")
final class Peers {
  private static final String API = "/api/v1/";
  private static final String SCHEDULER = "scheduler";

  /** By a path's first segment. What else has no route here is the scheduler's. */
  private static final Map<String, String> SERVICES =
      Map.of("journals", "journal", "ledgers", "ledger", "memory", "memory");

  private final Forwarder forwarder;
  private final Map<String, List<String>> instances = new HashMap<>();
  private final Map<String, Integer> lastAnswered = new ConcurrentHashMap<>();

  Peers(Forwarder forwarder, Environment environment) {
    this.forwarder = forwarder;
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
  @RequestFilter(
      patterns = {API + "ledgers/**", API + "memory/**"},
      methods = HttpMethod.POST)
  void keepBody(HttpRequest<?> request, @Body byte[] body) {
    request.setAttribute(Forwarder.BODY, body);
  }

  @Order(2)
  @RequestFilter(API + "**")
  @ExecuteOn(TaskExecutors.BLOCKING)
  Optional<HttpResponse<?>> passOn(HttpRequest<?> request) {
    String path = request.getPath();
    if (RouteAttributes.getRouteInfo(request).isPresent()
        || request.getHeaders().contains(Forwarder.HOP)
        || !path.startsWith(API)) {
      return Optional.empty();
    }
    String service =
        SERVICES.getOrDefault(path.substring(API.length()).split("/", 2)[0], SCHEDULER);
    List<String> urls = instances.get(service);
    boolean read = request.getMethod() == HttpMethod.GET;
    return urls == null || !(read || request.getAttribute(Forwarder.BODY).isPresent())
        ? Optional.empty()
        : Optional.of(ask(service, urls, request, read));
  }

  private HttpResponse<?> ask(
      String service, List<String> urls, HttpRequest<?> request, boolean read) {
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
        mayHaveActed = !(e instanceof ConnectException || e instanceof HttpConnectTimeoutException);
        reply =
            Forwarder.unavailable(
                "the "
                    + service
                    + " service at "
                    + urls.get(index)
                    + " does not answer; try again");
      }
      lastAnswered.put(service, (index + 1) % urls.size());
      if (mayHaveActed && !read) {
        break;
      }
    }
    return reply;
  }
}
