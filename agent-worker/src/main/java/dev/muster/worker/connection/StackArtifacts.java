package dev.muster.worker.connection;

import dev.muster.api.ArtifactStore;
import dev.muster.client.Artifacts;
import dev.muster.client.MusterException;
import java.net.ProtocolException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The stack's artifacts. A stack that is out of reach is waited for, as {@link Reads} does. */
public record StackArtifacts(Artifacts client, BooleanSupplier hasLease) implements ArtifactStore {
  @Override
  public String put(byte[] content) {
    return patiently(() -> client.put(content));
  }

  @Override
  public byte[] get(String reference) {
    return patiently(() -> client.get(reference));
  }

  private <T> T patiently(Supplier<T> request) {
    var window = new RetryWindow(hasLease, System::nanoTime);
    while (true) {
      try {
        return request.get();
      } catch (MusterException e) {
        try {
          if (e.getCause() instanceof ProtocolException || !window.awaitRetry()) {
            throw e;
          }
        } catch (InterruptedException killed) {
          Thread.currentThread().interrupt();
          throw e;
        }
      }
    }
  }
}
