package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a model sees in one call, apart from any provider's wire format.
 *
 * @param system empty for none
 * @param outputSchema what a plain answer has to satisfy, for the provider to enforce if it can
 */
public record Prompt(
    String system,
    List<Function> tools,
    List<Message> messages,
    int maxOutputTokens,
    @Nullable JsonNode outputSchema) {

  public Prompt(String system, List<Function> tools, List<Message> messages, int maxOutputTokens) {
    this(system, tools, messages, maxOutputTokens, null);
  }

  /** A tool as the model is told about it. */
  public record Function(String name, String description, JsonNode input) {}

  /** A picture. Its bytes are fetched only for a live call, so a replay needs none. */
  public record Image(String mediaType, Supplier<byte[]> bytes) {}

  /** One turn of the conversation. */
  public sealed interface Message {}

  /** Text from the runtime or from a person. */
  public record User(String text, List<Image> images) implements Message {
    public User(String text) {
      this(text, List.of());
    }
  }

  /**
   * A reply with the results of its calls. They are one value so that no trimming can part them:
   * providers refuse a call without its result.
   */
  public record Exchange(Reply reply, List<Result> results) implements Message {
    public Exchange {
      List<String> asked = reply.calls().stream().map(Reply.Call::id).toList();
      List<String> answered = results.stream().map(Result::callId).toList();
      if (!asked.equals(answered)) {
        throw new IllegalArgumentException("calls " + asked + " got results for " + answered);
      }
    }
  }

  /** What the model is told about one of its calls. */
  public record Result(String callId, String content, boolean error, List<Image> images) {
    public Result(String callId, String content, boolean error) {
      this(callId, content, error, List.of());
    }
  }
}
