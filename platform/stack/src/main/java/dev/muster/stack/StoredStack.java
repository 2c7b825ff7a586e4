package dev.muster.stack;

import dev.muster.infra.InUseException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Serves {@code --data}: the stack that runs on a folder, or one without a worker for the while.
 */
public record StoredStack(URI server, Runnable close) {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration PAUSE = Duration.ofMillis(200);

  public static StoredStack open(Path folder) {
    DataFolder data = DataFolder.existing(folder);
    try {
      return awaitTurn(data);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while opening " + folder);
    }
  }

  /**
   * A holder of the folder that has no address is starting, stopping, or a reader like this one.
   */
  private static StoredStack awaitTurn(DataFolder data) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (true) {
      try {
        return start(data);
      } catch (InUseException held) {
        Optional<URI> running = data.address();
        if (running.isPresent()) {
          return new StoredStack(running.get(), () -> {});
        }
        if (Instant.now().isAfter(deadline)) {
          throw held;
        }
        Thread.sleep(PAUSE);
      }
    }
  }

  private static StoredStack start(DataFolder data) throws IOException, InterruptedException {
    var lifetime = new Lifetime(() -> {});
    try {
      LocalStack.occupy(data, lifetime);
      var address = new LocalStack.Address(data.namespace(), Endpoint.onFreePort(), 0);
      return new StoredStack(LocalStack.start(data, address, lifetime).server(), lifetime::close);
    } catch (IOException | InterruptedException | RuntimeException e) {
      lifetime.close();
      throw e;
    }
  }
}
