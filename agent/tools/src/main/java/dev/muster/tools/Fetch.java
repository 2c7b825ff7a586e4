package dev.muster.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.http.OutboundHttp;
import dev.muster.schemas.http.RetryAfter;
import dev.muster.schemas.task.ErrorClass;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jsoup.Jsoup;

/** Reads a URL from an allowed host. It follows redirects itself, to check each one. */
final class Fetch implements Tool {
  private static final int REDIRECTS = 5;
  private static final int BODY_BYTES = 8 * 1024 * 1024;
  private static final Set<Integer> MOVED = Set.of(301, 302, 303, 307, 308);
  private static final Set<Integer> PASSING = Set.of(408, 429, 500, 502, 503, 504);

  private final ToolSpec spec;
  private final AllowedHosts hosts;
  private final OutboundHttp http;

  Fetch(String name, ConfigNode node) {
    ToolSettings settings = ToolSettings.read(node, "hosts");
    this.hosts = AllowedHosts.read(node.get("hosts"));
    this.http = new OutboundHttp(node.environment());
    var input = new Arguments().required("url", "string", "An http or https URL.");
    this.spec =
        settings.declare(
            name,
            "Use to read a web page or API from " + String.join(", ", hosts.entries()) + ".",
            tool -> tool.input(input.schema()).effect(Effect.NONE));
  }

  boolean hasHosts() {
    return !hosts.entries().isEmpty();
  }

  @Override
  public ToolSpec spec() {
    return spec;
  }

  @Override
  public ToolResult call(ToolCall call) throws InterruptedException {
    try {
      return follow(new URI(call.arguments().path("url").asText().strip()), call.artifacts());
    } catch (InvalidInputException e) {
      return ToolResult.failure(
          ErrorClass.CONFIGURATION, "invalid_proxy", String.valueOf(e.getMessage()));
    } catch (URISyntaxException | IllegalArgumentException e) {
      return ToolResult.failure(
          ErrorClass.BAD_ARGUMENTS, "invalid_url", String.valueOf(e.getMessage()));
    } catch (ToolRefusal e) {
      return e.result();
    } catch (IOException e) {
      return ToolResult.failure(
          ErrorClass.TRANSIENT, "unreachable", "The host did not answer: " + e);
    }
  }

  private ToolResult follow(URI first, ArtifactStore artifacts)
      throws ToolRefusal, IOException, InterruptedException {
    URI url = first;
    for (int hop = 0; hop <= REDIRECTS; hop++) {
      if (!hosts.allows(url)) {
        String cause =
            (hop == 0 ? "" : "The redirect to ")
                + Spelling.quote(url.toString())
                + " is not on an allowed host";
        throw new ToolRefusal(ErrorClass.BAD_ARGUMENTS, "host_not_allowed", cause, hosts.entries());
      }
      HttpRequest request =
          http.request(url).timeout(spec.timeout()).header("User-Agent", "muster").build();
      HttpResponse<InputStream> response = http.send(request);
      try (InputStream body = response.body()) {
        Optional<String> location = response.headers().firstValue("Location");
        if (!MOVED.contains(response.statusCode()) || location.isEmpty()) {
          return result(response, body.readNBytes(BODY_BYTES + 1), artifacts);
        }
        url = url.resolve(location.get());
      }
    }
    return ToolResult.failure(
        ErrorClass.SEMANTIC, "too_many_redirects", "More than " + REDIRECTS + " redirects");
  }

  private static ToolResult result(HttpResponse<?> response, byte[] body, ArtifactStore artifacts)
      throws ToolRefusal, IOException {
    String url = response.uri().normalize().toString().replaceFirst("#.*", "");
    int status = response.statusCode();
    String summary = "HTTP %d from %s".formatted(status, url);
    Optional<ToolResult> picture =
        status / 100 == 2 ? Pictures.result(summary, body, artifacts) : Optional.empty();
    if (picture.isPresent()) {
      return picture.get().withSource(url);
    }
    String text = text(response.headers().firstValue("Content-Type").orElse(""), body);
    if (text.indexOf(0) >= 0) {
      return ToolResult.failure(
          ErrorClass.SEMANTIC, "not_text", summary + ", and the body is not text");
    }
    if (status / 100 != 2) {
      ErrorClass kind = PASSING.contains(status) ? ErrorClass.TRANSIENT : ErrorClass.SEMANTIC;
      Duration pause = RetryAfter.of(response.headers(), Instant.now()).orElse(Duration.ZERO);
      return ToolResult.failure(new ToolError(kind, "http_" + status, summary, List.of(), pause))
          .withOutput(TextNode.valueOf(text));
    }
    String cut =
        body.length > BODY_BYTES
            ? "; only the first %d MiB were read".formatted(BODY_BYTES >> 20)
            : "";
    return ToolResult.of(summary + cut, TextNode.valueOf(text)).withSource(url);
  }

  private static String text(String contentType, byte[] body) throws IOException {
    String declared = contentType.replaceFirst("(?i).*charset=\"?(\\w[\\w-]*).*|.*", "$1");
    Charset charset = declared.isEmpty() ? UTF_8 : Charset.forName(declared, UTF_8);
    if (!contentType.toLowerCase(Locale.ROOT).contains("html")) {
      return new String(body, charset);
    }
    return Jsoup.parse(
            new ByteArrayInputStream(body), declared.isEmpty() ? null : charset.name(), "")
        .text();
  }
}
