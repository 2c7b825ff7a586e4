package dev.muster.gateway.console;

import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The console's files. They hold no data and need no token: the page is what asks for one. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class ConsoleRoutes {
  private static final Pattern FILE = Pattern.compile("(?:[a-z-]+/)?[a-z-]+\\.(html|js|css|svg)");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");

  /** With no trusted type allowed, the browser itself refuses to parse any string as markup. */
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
          + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " require-trusted-types-for 'script'; trusted-types 'none'";

  @Serves(Route.CONSOLE)
  HttpResponse<byte[]> page() throws IOException {
    return file("index.html");
  }

  @Serves(Route.CONSOLE_FILE)
  HttpResponse<byte[]> file(String path) throws IOException {
    Matcher name = FILE.matcher(path);
    try (InputStream content =
        name.matches() ? ConsoleRoutes.class.getResourceAsStream("/console/" + path) : null) {
      if (content == null) {
        throw ApiException.notFound("The console has no such file.");
      }
      return HttpResponse.ok(content.readAllBytes())
          .contentType(TYPES.get(name.group(1)) + "; charset=utf-8")
          .header("Content-Security-Policy", POLICY)
          .header(HttpHeaders.CACHE_CONTROL, "no-cache");
    }
  }
}
