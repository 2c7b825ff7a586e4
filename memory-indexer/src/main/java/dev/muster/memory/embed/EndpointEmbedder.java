package dev.muster.memory.embed;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.http.OutboundHttp;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Any server that answers OpenAI's embeddings call. */
final class EndpointEmbedder implements Embedder {
  private static final Set<Integer> INPUT_REFUSED = Set.of(400, 413, 422);
  private static final int SHORTEST_CUT = 64;

  /** llama.cpp and Ollama answer 500 to a long text, and any other 500 is no reason to cut one. */
  private static final Pattern TOO_LONG =
      Pattern.compile("(?i)too (large|long)|exceeds? .{0,40}context|larger than the max");

  private final OutboundHttp outbound;
  private final HttpClient http;
  private final URI endpoint;
  private final String name;
  private final @Nullable String apiKey;
  private final Duration timeout;

  EndpointEmbedder(
      URI endpoint, String name, @Nullable String apiKey, Duration timeout, OutboundHttp outbound) {
    this.outbound = outbound;
    this.http = outbound.client().build();
    this.endpoint = endpoint;
    this.name = name;
    this.apiKey = apiKey;
    this.timeout = timeout;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public List<float[]> embed(List<String> texts) throws IOException {
    HttpResponse<byte[]> response = post(Map.of("model", name, "input", texts));
    if (refusesInput(response) && (texts.size() > 1 || texts.getFirst().length() > SHORTEST_CUT)) {
      return embedInSmallerParts(texts);
    }
    if (response.statusCode() != 200) {
      // The body is left out: some servers quote the key that they refuse.
      throw new IOException(endpoint + " answered with status " + response.statusCode());
    }
    JsonNode data = PlainJson.mapper().readTree(response.body()).path("data");
    float[][] vectors = new float[texts.size()][];
    for (int i = 0; i < data.size(); i++) {
      int index = data.path(i).path("index").asInt(i);
      if (index >= 0 && index < vectors.length && data.path(i).path("embedding").isArray()) {
        vectors[index] =
            PlainJson.mapper().treeToValue(data.get(i).get("embedding"), float[].class);
      }
    }
    if (Arrays.asList(vectors).contains(null)) {
      throw new IOException(endpoint + " did not answer with one embedding per text");
    }
    return List.of(vectors);
  }

  @Override
  public void close() {
    http.shutdownNow();
  }

  private static boolean refusesInput(HttpResponse<byte[]> response) {
    return INPUT_REFUSED.contains(response.statusCode())
        || (response.statusCode() == 500
            && TOO_LONG.matcher(new String(response.body(), UTF_8)).find());
  }

  /** One text that is too long for the server must not hold up all those queued behind it. */
  private List<float[]> embedInSmallerParts(List<String> texts) throws IOException {
    if (texts.size() == 1) {
      String text = texts.getFirst();
      int half = text.offsetByCodePoints(0, text.codePointCount(0, text.length()) / 2);
      return embed(List.of(text.substring(0, half)));
    }
    List<float[]> vectors = new ArrayList<>(embed(texts.subList(0, texts.size() / 2)));
    vectors.addAll(embed(texts.subList(texts.size() / 2, texts.size())));
    return vectors;
  }

  private HttpResponse<byte[]> post(Map<String, Object> body) throws IOException {
    HttpRequest.Builder request =
        outbound
            .request(endpoint)
            .header("Content-Type", "application/json")
            .POST(
                HttpRequest.BodyPublishers.ofByteArray(PlainJson.mapper().writeValueAsBytes(body)));
    if (apiKey != null) {
      request.header("Authorization", "Bearer " + apiKey);
    }
    // A request's own timeout ends with the headers, and would miss a body that stalls.
    Future<HttpResponse<byte[]>> reply =
        http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray());
    try {
      return reply.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw new IOException(endpoint + " cannot be reached", e);
    } catch (TimeoutException e) {
      throw new IOException(endpoint + " did not answer in time", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted while waiting for " + endpoint);
    } finally {
      reply.cancel(true);
    }
  }
}
