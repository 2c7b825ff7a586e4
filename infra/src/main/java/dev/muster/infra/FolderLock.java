package dev.muster.infra;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Sole use of a folder. The system releases it when the process ends, however it ends. */
public final class FolderLock implements AutoCloseable {
  // Closing any channel of a file drops the process's lock on it, so a held one is never reopened.
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final FileChannel channel;

  private FolderLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  /**
   * Creates the folder if need be, and takes it.
   *
   * @throws InUseException if it is taken already
   */
  public static synchronized FolderLock acquire(Path folder) {
    try {
      Path file = Files.createDirectories(folder).toRealPath().resolve("lock");
      if (!HELD.contains(file)) {
        FileChannel channel = FileChannel.open(file, CREATE, WRITE);
        if (channel.tryLock() != null) {
          HELD.add(file);
          return new FolderLock(file, channel);
        }
        channel.close();
      }
      throw new InUseException("Another Muster process is using " + folder + ".");
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot use the folder " + folder + ": " + e, e);
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      HELD.remove(file);
    }
  }
}
