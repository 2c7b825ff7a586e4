package dev.muster.api;

import java.util.function.Consumer;

/** One call to a language model. Retrying is the caller's business, since it costs budget. */
public interface Model {
  /**
   * Sends the prompt and waits for the whole reply.
   *
   * @param deltas is shown the reply as it comes, perhaps on another thread, and must not block
   * @throws ModelException if the provider gave no usable reply
   */
  Reply complete(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException;

  default Reply complete(Prompt prompt) throws InterruptedException {
    return complete(prompt, delta -> {});
  }
}
