package dev.muster.worker.kind.kernel;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.Hashes;
import dev.muster.worker.model.Prompt;
import dev.muster.worker.model.Reply;
import java.util.ArrayList;
import java.util.List;

/**
 * What the model sees. Instructions, tools and goal never change, and within a segment messages are
 * only added: providers cache by prefix, and refuse signed reasoning after an edit.
 */
final class Conversation {
  private static final int MESSAGE_OVERHEAD = 8;

  /** Servers add their own instructions on how to call tools. */
  private static final int TEMPLATE_OVERHEAD = 200;

  /** The estimate errs high, but never by this factor. */
  private static final int UNDERCOUNT = 5;

  private final String system;
  private final List<Prompt.Function> tools;
  private final String opening;
  private final int stableTokens;
  private final String stableHash;
  private final List<Prompt.Message> messages = new ArrayList<>();
  private int segment;
  private int estimated;
  private long measured;
  private String hash = "";
  private List<String> leftOut = List.of();

  Conversation(String system, List<Prompt.Function> tools, String opening) {
    this.system = system;
    this.tools = tools;
    this.opening = opening;
    String stable = system + Json.write(tools) + opening;
    this.stableTokens = TokenEstimate.of(stable) + TEMPLATE_OVERHEAD;
    this.stableHash = Hashes.sha256(stable);
    restart();
  }

  private void restart() {
    segment++;
    messages.clear();
    messages.add(new Prompt.User(opening));
    estimated = stableTokens;
    measured = stableTokens;
    hash = stableHash;
  }

  /** Starts a new segment, with no reply of the old one. */
  void restart(Briefing briefing) {
    restart();
    say(briefing.text());
    leftOut = briefing.leftOut();
  }

  int segment() {
    return segment;
  }

  void say(String text) {
    messages.add(new Prompt.User(text));
    grow(text);
  }

  void add(Reply reply, List<Prompt.Result> results) {
    messages.add(new Prompt.Exchange(reply, results));
    leftOut = List.of();
    grow(Hashes.canonical(reply.raw()));
    if (reply.usage() != null) {
      measured = reply.usage().total();
    }
    results.forEach(result -> grow(result.callId() + result.content()));
  }

  /** A server whose chat template has no place for tools leaves them out, and says nothing. */
  boolean wasUndercounted(Reply reply) {
    return reply.usage() != null && reply.usage().input() * UNDERCOUNT < stableTokens;
  }

  private void grow(String text) {
    int tokens = TokenEstimate.of(text) + MESSAGE_OVERHEAD;
    estimated += tokens;
    measured += tokens;
    hash = Hashes.sha256(hash + text);
  }

  Prompt prompt(int maxOutputTokens) {
    return new Prompt(system, tools, List.copyOf(messages), maxOutputTokens);
  }

  int stableTokens() {
    return stableTokens;
  }

  /** The provider's last count, and an estimate of what came after it. */
  long billableTokens() {
    return measured;
  }

  /** The size to hold against the window. A server that drops messages silently counts too few. */
  long size() {
    return Math.max(estimated, measured);
  }

  /** What the journal keeps of a context. The text itself follows from the steps before it. */
  ObjectNode describe() {
    ObjectNode description =
        Json.object()
            .put("segment", segment)
            .put("messages", messages.size())
            .put("tokens", (int) size())
            .put("context", hash);
    return leftOut.isEmpty() ? description : description.set("left_out", Json.write(leftOut));
  }
}
