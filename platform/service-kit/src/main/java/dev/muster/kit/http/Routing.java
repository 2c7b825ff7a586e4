package dev.muster.kit.http;

import dev.muster.schemas.routes.Route;
import io.micronaut.context.ExecutionHandleLocator;
import io.micronaut.context.processor.ExecutableMethodProcessor;
import io.micronaut.http.HttpMethod;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.MediaType;
import io.micronaut.http.annotation.Controller;
import io.micronaut.inject.BeanDefinition;
import io.micronaut.inject.ExecutableMethod;
import io.micronaut.web.router.DefaultRouteBuilder;
import io.micronaut.web.router.RouteAttributes;
import io.micronaut.web.router.UriRouteInfo;
import jakarta.inject.Singleton;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Gives the server the routes that its controllers {@link Serves serve}, and finds a request's. */
@Singleton
public final class Routing extends DefaultRouteBuilder
    implements ExecutableMethodProcessor<Controller> {
  Routing(ExecutionHandleLocator locator) {
    super(locator);
  }

  @Override
  public void process(BeanDefinition<?> controller, ExecutableMethod<?, ?> method) {
    List<Route> named = List.of(method.enumValues(Serves.class, Route.class));
    boolean commands = method.isTrue(Serves.class, "operatorCommands");
    for (Route route : Route.values()) {
      if (named.contains(route) || (commands && route.isAddressedCommand())) {
        boolean json = route.produces().equals(MediaType.APPLICATION_JSON);
        for (String verb : verbsOf(route)) {
          buildBeanRoute(verb, HttpMethod.parse(verb), route.template(), controller, method)
              .consumes(MediaType.of(route.consumes()))
              .produces(json ? MediaType.APPLICATION_JSON_TYPE : MediaType.ALL_TYPE);
        }
      }
    }
  }

  /** The entry of the handler that the server chose, so that both agree on which route it is. */
  public static Optional<Route> served(HttpRequest<?> request) {
    if (!(RouteAttributes.getRouteInfo(request).orElse(null) instanceof UriRouteInfo<?, ?> info)) {
      return Optional.empty();
    }
    String chosen = info.getUriMatchTemplate().toString();
    return Arrays.stream(Route.values())
        .filter(
            route ->
                route.template().equals(chosen) && verbsOf(route).contains(request.getMethodName()))
        .findFirst();
  }

  private static List<String> verbsOf(Route route) {
    return route.method().equals("GET") ? List.of("GET", "HEAD") : List.of(route.method());
  }
}
