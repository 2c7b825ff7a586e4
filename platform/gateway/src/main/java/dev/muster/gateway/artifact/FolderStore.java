package dev.muster.gateway.artifact;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Artifacts as files. Several gateways may share the folder, since a file appears whole. */
public final class FolderStore implements BlobStore {
  private final Path root;
  private final HashLocks locks = new HashLocks();

  public FolderStore(Path root) throws IOException {
    this.root = root;
    Files.createDirectories(spoolFolder());
  }

  @Override
  public void put(String hash, Path spooled) throws IOException {
    Path shard = Files.createDirectories(shardOf(hash));
    sync(spooled);
    locks.with(
        hash, () -> Files.move(spooled, shard.resolve(hash), StandardCopyOption.ATOMIC_MOVE));
    // A journal entry that names the artifact is durable, so the artifact's name has to be too.
    sync(shard);
    sync(root);
  }

  @Override
  public Optional<Content> open(String hash) throws IOException {
    Path file = shardOf(hash).resolve(hash);
    return Files.exists(file)
        ? Optional.of(new Content(Files.newInputStream(file), Files.size(file)))
        : Optional.empty();
  }

  @Override
  public Map<String, Instant> list() throws IOException {
    Map<String, Instant> found = new HashMap<>();
    try (var shards = Files.newDirectoryStream(root, "[0-9a-f][0-9a-f]")) {
      for (Path shard : shards) {
        for (String hash : namesIn(shard)) {
          if (HASH.matcher(hash).matches()) {
            uploadTime(hash).ifPresent(time -> found.put(hash, time));
          }
        }
      }
    }
    return found;
  }

  @Override
  public boolean deleteIfOlder(String hash, Instant uploadedBefore) throws IOException {
    return locks.with(
        hash,
        () ->
            uploadTime(hash).filter(uploadedBefore::isAfter).isPresent()
                && Files.deleteIfExists(shardOf(hash).resolve(hash)));
  }

  @Override
  public Map<String, Instant> register(String owner) throws IOException {
    Path owners = Files.createDirectories(root.resolve(OWNERS));
    Files.write(owners.resolve(owner), new byte[0], CREATE, APPEND);
    Map<String, Instant> since = new HashMap<>();
    for (String name : namesIn(owners)) {
      since.put(name, Files.getLastModifiedTime(owners.resolve(name)).toInstant());
    }
    return since;
  }

  @Override
  public Path spoolFolder() {
    return root.resolve("incoming");
  }

  @Override
  public void deleteSpooled(Instant writtenBefore) throws IOException {
    for (String name : namesIn(spoolFolder())) {
      Path file = spoolFolder().resolve(name);
      if (writeTime(file).filter(writtenBefore::isAfter).isPresent()) {
        Files.deleteIfExists(file);
      }
    }
  }

  private Optional<Instant> uploadTime(String hash) throws IOException {
    return writeTime(shardOf(hash).resolve(hash));
  }

  private static Optional<Instant> writeTime(Path file) throws IOException {
    try {
      return Optional.of(Files.getLastModifiedTime(file).toInstant());
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private static Set<String> namesIn(Path folder) throws IOException {
    try (var files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).collect(Collectors.toSet());
    }
  }

  private Path shardOf(String hash) {
    return root.resolve(hash.substring(0, 2));
  }

  private static void sync(Path path) throws IOException {
    try (var channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }
}
