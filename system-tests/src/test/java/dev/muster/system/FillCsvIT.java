package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The example, against a server whose every answer costs 2.9 cents of the 25 that it may spend. */
@Tag("full")
class FillCsvIT {
  private static final String REPLY =
      """
      {"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [{"id": "c", "type": "function",
        "function": {"name": "report", "arguments":
          "{\\"status\\": \\"succeeded\\", \\"summary\\": \\"Done.\\", \\"output\\": {\\"cause\\": \\"Scripted.\\", \\"retry\\": false}}"}}]}}],
       "usage": {"prompt_tokens": 100, "completion_tokens": 500}}
      """;

  private final AtomicInteger calls = new AtomicInteger();

  @TempDir Path data;

  @Test
  void theCapHoldsAndASecondRunPaysOnlyForTheRest() throws IOException {
    HttpServer model = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    model.createContext("/", this::answer);
    model.start();
    try {
      JsonNode capped = run(model, 3);
      int done = capped.at("/output/done").asInt();
      assertThat(capped.at("/usage/cost_micros").asLong())
          .isEqualTo(29_000L * calls.get())
          .isLessThanOrEqualTo(250_000);
      assertThat(done).isEqualTo(calls.get());
      assertThat(capped.path("gaps")).hasSize(10 - done);

      assertThat(run(model, 0).at("/output/reused").asInt()).isEqualTo(done);
      assertThat(calls).hasValue(10);
    } finally {
      model.stop(0);
    }
  }

  private JsonNode run(HttpServer model, int exitCode) {
    Map<String, String> environment =
        Map.of(
            "MODEL_PROVIDER", "openai",
            "MODEL_URL", "http://127.0.0.1:" + model.getAddress().getPort() + "/v1",
            "MODEL_API_KEY", "unused-key",
            "MODEL_INPUT_PRICE", "0",
            "MODEL_OUTPUT_PRICE", "58");
    try (var run =
        MusterProcess.start(
            MusterProcess.CHECKOUT,
            environment,
            "run",
            "examples/fill-csv",
            "--data",
            data,
            "--json")) {
      return run.awaitExit().expectExit(exitCode).json().getFirst();
    }
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      calls.addAndGet(exchange.getRequestMethod().equals("POST") ? 1 : 0);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(REPLY.getBytes(UTF_8));
    }
  }
}
