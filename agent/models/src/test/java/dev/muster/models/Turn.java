package dev.muster.models;

import dev.muster.api.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a scripted model says next, in no provider's format. */
public sealed interface Turn {
  /** A reply. A call's id may be empty, as from a server that omits it. */
  record Say(String text, List<Reply.Call> calls, boolean truncated, boolean counted)
      implements Turn {
    public Say and(String tool, String arguments) {
      List<Reply.Call> more = new ArrayList<>(calls);
      more.add(new Reply.Call("", tool, arguments.replace('\'', '"')));
      return new Say(text, more, truncated, counted);
    }

    public Say cut() {
      return new Say(text, calls, true, counted);
    }

    public Say withoutUsage() {
      return new Say(text, calls, truncated, false);
    }
  }

  /** An HTTP reply, byte for byte. */
  record Raw(int status, String body, Map<String, String> headers) implements Turn {}

  /** A stream, chunk for chunk, with a pause before each. */
  record Events(List<String> chunks, Duration pause) implements Turn {}

  /** The connection closes before any reply, as at a proxy whose server is gone. */
  record HangUp() implements Turn {}

  /** The errors that each provider words in its own way. */
  enum Fault implements Turn {
    RATE_LIMIT,
    QUOTA,
    BAD_KEY,
    OVERFLOW,
    OVERLOADED,
    /** Headers and half a body, then silence. */
    STALL,
    /** The connection closes in the middle of the body. */
    DROP
  }

  static Say say(String text) {
    return new Say(text, List.of(), false, true);
  }

  /** Single quotes in the arguments stand for double ones. */
  static Say call(String tool, String arguments) {
    return say("").and(tool, arguments);
  }

  static Events events(String... data) {
    return new Events(
        Stream.of(data).map(text -> "data: " + text.replace('\'', '"') + "\n\n").toList(),
        Duration.ZERO);
  }

  static Raw raw(int status, String body) {
    return new Raw(status, body.replace('\'', '"'), Map.of());
  }
}
