package dev.muster.worker.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.worker.model.Reply.Finish;
import java.util.ArrayList;
import java.util.List;

/** OpenAI's Responses format, used without server-side state so that the journal is the record. */
record Responses(String model) implements Dialect {
  @Override
  public String path() {
    return "/responses";
  }

  @Override
  public ObjectNode request(Prompt prompt) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put("max_output_tokens", prompt.maxOutputTokens());
    body.put("instructions", prompt.system()).put("store", false);
    body.putArray("include").add("reasoning.encrypted_content");
    for (Prompt.Function tool : prompt.tools()) {
      // Strict mode, the default here, would make every optional argument required.
      body.withArrayProperty("tools")
          .addObject()
          .put("type", "function")
          .put("strict", false)
          .put("name", tool.name())
          .put("description", tool.description())
          .set("parameters", tool.input());
    }
    ArrayNode input = body.putArray("input");
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user -> input.addObject().put("role", "user").put("content", user.text());
        case Prompt.Exchange exchange -> {
          exchange.reply().raw().forEach(input::add);
          for (Prompt.Result result : exchange.results()) {
            input
                .addObject()
                .put("type", "function_call_output")
                .put("call_id", result.callId())
                .put("output", result.content());
          }
        }
      }
    }
    return body;
  }

  @Override
  public Reply reply(JsonNode body, CallIds ids) {
    if (!(body.path("output") instanceof ArrayNode output)) {
      throw new ModelException(ModelException.Kind.EMPTY, "the reply holds no output");
    }
    StringBuilder text = new StringBuilder();
    List<Reply.Call> calls = new ArrayList<>();
    boolean refused = body.at("/incomplete_details/reason").asText().equals("content_filter");
    for (JsonNode item : output) {
      String type = item.path("type").asText();
      if (type.equals("function_call") && item instanceof ObjectNode call) {
        String arguments = Dialect.arguments(call.path("arguments"));
        call.put("arguments", Dialect.replayable(arguments));
        calls.add(
            new Reply.Call(ids.claim(call, "call_id"), call.path("name").asText(""), arguments));
      } else if (type.equals("message")) {
        for (JsonNode part : item.path("content")) {
          refused |= part.hasNonNull("refusal");
          text.append(part.path("text").asText("")).append(part.path("refusal").asText(""));
        }
      }
    }
    // The API refuses a reasoning item without the item that followed it, as in a cut reply.
    while (output.path(output.size() - 1).path("type").asText().equals("reasoning")) {
      output.remove(output.size() - 1);
    }
    Finish unrefused =
        body.path("status").asText().equals("incomplete") ? Finish.TRUNCATED : Finish.COMPLETE;
    return new Reply(
        text.toString(),
        calls,
        refused ? Finish.REFUSED : unrefused,
        output,
        Dialect.openAiUsage(body.path("usage"), "input_tokens", "output_tokens"));
  }
}
