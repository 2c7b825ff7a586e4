package dev.muster.worker.endpoint;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.BudgetExhaustedException;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.kernel.ProgramCalls;
import dev.muster.models.WireFormat;
import dev.muster.models.WireReply;
import dev.muster.models.WireRequest;
import dev.muster.runtime.step.KeyedSteps;
import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;

/** The part of OpenAI's and Anthropic's APIs that asks a model. */
record ModelRoutes(TaskContext context, KeyedSteps steps, ProgramCalls calls) {
  private static final String BETA = "anthropic-beta";

  void serve(ProgramExchange exchange, String path) throws IOException {
    Optional<WireFormat> format = WireFormat.at(path).filter(unused -> exchange.isPost());
    try {
      if (format.isPresent()) {
        ask(exchange, format.get());
      } else if (path.equals("/models")) {
        exchange.answer(200, list());
      } else {
        exchange.refuse(
            404,
            "not_found_error",
            "Muster passes on only POST to /chat/completions, /responses and /messages.");
      }
    } catch (InvalidInputException e) {
      exchange.refuse(400, "invalid_request_error", String.valueOf(e.getMessage()));
    } catch (BudgetExhaustedException e) {
      exchange.refuse(402, "budget_exhausted", e.getMessage());
    } catch (StepException e) {
      fail(exchange, e);
    }
  }

  private void ask(ProgramExchange exchange, WireFormat format) throws IOException {
    String beta = exchange.header(BETA);
    var request =
        new WireRequest(format, exchange.body(), beta == null ? Map.of() : Map.of(BETA, beta));
    WireReply reply =
        calls.call(
            request, steps, context::remaining, event -> exchange.sendEvent(format.frame(event)));
    if (reply.events().isEmpty()) {
      exchange.answer(200, reply.body());
    } else {
      reply.events().stream()
          .skip(exchange.eventsSent())
          .forEach(event -> exchange.sendEvent(format.frame(event)));
      exchange.sendEvent(format.ending());
    }
  }

  /** The runtime has already tried again where that could help. */
  private static void fail(ProgramExchange exchange, StepException e) throws IOException {
    switch (e.errorClass()) {
      case CONTEXT_OVERFLOW -> exchange.refuse(400, "context_length_exceeded", e.getMessage());
      case CONFIGURATION -> exchange.refuse(400, "invalid_request_error", e.getMessage());
      case CREDENTIALS -> exchange.refuse(401, "authentication_error", e.getMessage());
      case PERMISSION -> exchange.refuse(403, "permission_error", e.getMessage());
      case QUOTA -> exchange.refuse(402, "insufficient_quota", e.getMessage());
      default -> exchange.refuse(502, "api_error", e.getMessage());
    }
  }

  private ObjectNode list() {
    ObjectNode list = JsonNodeFactory.instance.objectNode().put("object", "list");
    calls
        .names()
        .forEach(name -> list.withArray("data").addObject().put("id", name).put("object", "model"));
    return list;
  }
}
