package dev.muster.models;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Passes a stream on to the program that asked for it. What comes before the model writes is held
 * back, so that the call can still be tried again, and so is the end, until the reply is recorded.
 */
final class EventRelay {
  private final WireRequest request;
  private final Consumer<String> live;
  private final List<String> events = new ArrayList<>();
  private int passed;

  EventRelay(WireRequest request, Consumer<String> live) {
    this.request = request;
    this.live = live;
  }

  /** Follows the stream of one try. */
  ReplyStream of(ReplyStream stream) {
    events.clear();
    stream.observe(
        data -> {
          if (request.expects(data)) {
            events.add(data);
          }
          while (stream.hasBegun() && !stream.isWhole() && passed < events.size()) {
            live.accept(events.get(passed++));
          }
        });
    return stream;
  }

  List<String> events() {
    return List.copyOf(events);
  }
}
