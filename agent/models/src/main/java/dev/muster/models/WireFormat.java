package dev.muster.models;

import dev.muster.schemas.json.PlainJson;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A format in which a program may send its own requests to a model. */
public enum WireFormat {
  CHAT("/chat/completions"),
  RESPONSES("/responses"),
  MESSAGES("/messages");

  private final String path;

  WireFormat(String path) {
    this.path = path;
  }

  /** The format of a path below a base address. */
  public static Optional<WireFormat> at(String path) {
    return Stream.of(values()).filter(format -> format.path.equals(path)).findAny();
  }

  /** Whether the model's server may speak it. Many speak both of OpenAI's. */
  public boolean suits(ModelConfig model) {
    return model.isBuiltIn() && (model.format() == Provider.ANTHROPIC) == (this == MESSAGES);
  }

  /** One event of a stream, as it goes over the wire. */
  public String frame(String data) {
    String name =
        this == CHAT ? "" : "event: " + PlainJson.parse(data).path("type").asText().strip() + "\n";
    return name + "data: " + data.replace('\n', ' ') + "\n\n";
  }

  /** What follows the last event. */
  public String ending() {
    return this == CHAT ? "data: [DONE]\n\n" : "";
  }

  List<String> outputFields() {
    return switch (this) {
      case CHAT -> List.of("max_completion_tokens", "max_tokens");
      case RESPONSES -> List.of("max_output_tokens");
      case MESSAGES -> List.of("max_tokens");
    };
  }

  Dialect dialect(ModelConfig model) {
    return switch (this) {
      case CHAT -> new ChatCompletions(model.name(), model.chatOutputField(), model.vendor());
      case RESPONSES -> new Responses(model.name());
      case MESSAGES -> new AnthropicMessages(model.name());
    };
  }
}
