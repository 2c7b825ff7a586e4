package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.routes.ApiDocument;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.HttpMethodMapping;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ApiDocumentTest {
  private final JsonNode document = ApiDocument.build();

  @Test
  void everyRouteHasOneHandlerAndEveryHandlerHasItsRoute() throws ReflectiveOperationException {
    assertThat(routes()).containsExactlyInAnyOrderElementsOf(names(Stream.of(Route.values())));
  }

  @Test
  void documentListsExactlyTheRoutesOfAllServices() throws ReflectiveOperationException {
    List<String> documented = new ArrayList<>();
    document
        .path("paths")
        .forEachEntry(
            (path, methods) ->
                methods.forEachEntry(
                    (method, operation) -> documented.add(method + " /api/v1" + path)));

    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            routes().stream().filter(route -> route.contains(" /api/")).toList());
  }

  @Test
  void everyReferenceResolvesAndEveryOperationHasItsOwnName() {
    assertThat(document.findValuesAsText("$ref"))
        .isNotEmpty()
        .allMatch(reference -> document.at(reference.substring(1)).isObject());
    assertThat(document.findValuesAsText("operationId")).doesNotHaveDuplicates();
  }

  private static List<String> names(Stream<Route> routes) {
    return routes
        .map(route -> route.method().toLowerCase(Locale.ROOT) + " " + route.template())
        .toList();
  }

  private static List<String> routes() throws ReflectiveOperationException {
    List<String> routes = new ArrayList<>();
    for (JavaClass type :
        new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.muster")) {
      if (type.isAnnotatedWith(Controller.class)) {
        for (Method method : type.reflect().getDeclaredMethods()) {
          routes.addAll(routesOf(method, type.getAnnotationOfType(Controller.class).value()));
        }
      }
    }
    return routes;
  }

  private static List<String> routesOf(Method method, String base)
      throws ReflectiveOperationException {
    List<String> routes = new ArrayList<>();
    Serves serves = method.getAnnotation(Serves.class);
    if (serves != null) {
      routes.addAll(names(Stream.of(serves.value())));
      routes.addAll(
          names(
              Stream.of(Route.values())
                  .filter(route -> serves.operatorCommands() && route.isAddressedCommand())));
    }
    for (Annotation mapping : method.getAnnotations()) {
      Class<? extends Annotation> kind = mapping.annotationType();
      if (kind.isAnnotationPresent(HttpMethodMapping.class)
          && !kind.getSimpleName().equals("Error")) {
        String path = base + "/" + kind.getMethod("value").invoke(mapping);
        routes.add(
            kind.getSimpleName().toLowerCase(Locale.ROOT)
                + " "
                + path.replaceAll("/+", "/").replaceAll("/$", ""));
      }
    }
    return routes;
  }
}
