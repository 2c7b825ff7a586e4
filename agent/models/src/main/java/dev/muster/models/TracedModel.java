package dev.muster.models;

import dev.muster.api.Delta;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.runtime.trace.Traced;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives each call a span, with its tokens or its kind of failure. */
record TracedModel(String provider, String name, @Nullable String host, Model model)
    implements Model {
  @Override
  public Reply complete(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    try (var span = Traced.chat(provider, name, host)) {
      try {
        Reply reply = model.complete(prompt, deltas);
        TokenUsage used = reply.usage();
        if (used != null) {
          span.used(used.input(), used.output(), used.cacheRead(), used.cacheWrite());
        }
        return reply;
      } catch (ModelException e) {
        span.failed(e.kind());
        throw e;
      }
    }
  }
}
