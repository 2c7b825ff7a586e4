package dev.muster.kernel;

import com.fasterxml.jackson.annotation.JsonMerge;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.schemas.common.Hashes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the model sees. Instructions and goal never change, and within a segment messages are only
 * added: providers cache by prefix, and refuse signed reasoning after an edit.
 */
final class Transcript {
  private final String system;
  private final Prompt.User opening;
  @JsonMerge private final PromptSize size;
  private List<Prompt.Message> messages = new ArrayList<>();
  private List<Prompt.Function> tools;
  private int segment;
  private String hash = "";
  private List<String> leftOut = List.of();

  Transcript(
      String system, List<Prompt.Function> tools, Prompt.User opening, Setup setup, double scale) {
    this.system = system;
    this.tools = tools;
    this.opening = opening;
    this.size = new PromptSize(system + Json.write(tools), opening, scale, !setup.isFirstFormat());
    restart();
  }

  private void restart() {
    segment++;
    messages.clear();
    messages.add(opening);
    size.restart();
    hash = Hashes.sha256(system + Json.write(tools) + opening.text());
  }

  /** Puts a conversation's earlier turns before the goal, in a segment that has no reply yet. */
  void recall(String turns) {
    if (!turns.isEmpty()) {
      messages.set(0, new Prompt.User(turns + opening.text(), opening.images()));
      grow(turns, 0);
    }
  }

  /** Starts a new segment, with no reply of the old one. Pictures that just came stay in view. */
  void restart(ContextSummary contextSummary) {
    List<Prompt.Image> latest =
        exchanges().reversed().stream()
            .limit(1)
            .flatMap(exchange -> exchange.results().stream())
            .flatMap(result -> result.images().stream())
            .toList();
    restart();
    say(new Prompt.User(contextSummary.text(), latest));
    leftOut = contextSummary.leftOut();
  }

  int segment() {
    return segment;
  }

  List<Prompt.Function> tools() {
    return tools;
  }

  /** Whether a reply's reasoning is signed together with all before it, the tools included. */
  boolean isSigned() {
    return exchanges().stream()
        .anyMatch(exchange -> exchange.reply().raw().findValue("signature") != null);
  }

  boolean hasCalls() {
    return exchanges().stream().anyMatch(exchange -> !exchange.results().isEmpty());
  }

  void offer(List<Prompt.Function> others) {
    if (!others.equals(tools)) {
      String text = Json.write(others).toString();
      size.growStable(TokenEstimate.of(text) - TokenEstimate.of(Json.write(tools).toString()));
      tools = others;
      hash = Hashes.sha256(hash + text);
    }
  }

  void say(String text) {
    say(new Prompt.User(text));
  }

  private void say(Prompt.User message) {
    messages.add(message);
    grow(message.text(), message.images().size());
  }

  void add(Reply reply, List<Prompt.Result> results) {
    messages.add(new Prompt.Exchange(reply, results));
    leftOut = List.of();
    grow(Hashes.canonical(reply.raw()), 0);
    if (reply.usage() != null) {
      size.counted(reply.usage());
    }
    results.forEach(result -> grow(result.callId() + result.content(), result.images().size()));
  }

  private void grow(String text, int images) {
    size.grow(text, images);
    hash = Hashes.sha256(hash + text);
  }

  private List<Prompt.Exchange> exchanges() {
    return messages.stream()
        .filter(Prompt.Exchange.class::isInstance)
        .map(Prompt.Exchange.class::cast)
        .toList();
  }

  Prompt prompt(int maxOutputTokens, @Nullable JsonNode outputSchema) {
    return new Prompt(system, tools, List.copyOf(messages), maxOutputTokens, outputSchema);
  }

  PromptSize size() {
    return size;
  }

  /** What the journal keeps of a context. The text itself follows from the steps before it. */
  ObjectNode describe() {
    ObjectNode description =
        Json.object()
            .put("segment", segment)
            .put("messages", messages.size())
            .put("tokens", (int) size.inWindow())
            .put("context", hash);
    return leftOut.isEmpty() ? description : description.set("left_out", Json.write(leftOut));
  }
}
