package dev.muster.cli.launch;

import dev.muster.cli.output.CliException;
import dev.muster.cli.stack.DataFolders;
import dev.muster.infra.InUseException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Serves {@code --data}: the stack that runs on a folder, or one without a worker for the while.
 */
public final class StoredStacks implements DataFolders {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration PAUSE = Duration.ofMillis(200);

  @Override
  public Opened open(Path folder) {
    var data = new DataFolder(folder);
    if (!Files.isDirectory(data.kafka())) {
      throw CliException.badInput(
          folder
              + " is not the data folder of a 'run' or 'dev'. By default that is "
              + DataFolder.DEFAULT_NAME
              + ", beside muster.yaml.");
    }
    try {
      return awaitTurn(data);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw CliException.failed("Interrupted while opening " + folder);
    }
  }

  /**
   * A holder of the folder that has no address is starting, stopping, or a reader like this one.
   */
  private static Opened awaitTurn(DataFolder data) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (true) {
      try {
        return start(data);
      } catch (InUseException held) {
        Optional<URI> running = data.address();
        if (running.isPresent()) {
          return new Opened(running.get(), () -> {});
        }
        if (Instant.now().isAfter(deadline)) {
          throw held;
        }
        Thread.sleep(PAUSE);
      }
    }
  }

  private static Opened start(DataFolder data) throws IOException, InterruptedException {
    var lifetime = new Lifetime(() -> {});
    try {
      LocalStack.occupy(data, lifetime);
      var address = new LocalStack.Address(data.namespace(), Endpoint.onFreePort(), 0);
      return new Opened(
          LocalStack.start(data, address, lifetime).stack().server(), lifetime::close);
    } catch (IOException | InterruptedException | RuntimeException e) {
      lifetime.close();
      throw e;
    }
  }
}
