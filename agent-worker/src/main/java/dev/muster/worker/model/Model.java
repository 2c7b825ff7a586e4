package dev.muster.worker.model;

/** One call to a language model. Retrying is the caller's business, since it costs budget. */
public interface Model {
  /**
   * Sends the prompt and waits for the whole reply.
   *
   * @throws ModelException if the provider gave no usable reply
   */
  Reply complete(Prompt prompt) throws InterruptedException;
}
