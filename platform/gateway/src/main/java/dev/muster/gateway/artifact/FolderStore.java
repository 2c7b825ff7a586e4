package dev.muster.gateway.artifact;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;

/** Artifacts as files. Several gateways may share the folder, since a file appears whole. */
public final class FolderStore implements BlobStore {
  private final Path root;

  public FolderStore(Path root) throws IOException {
    this.root = root;
    Files.createDirectories(spoolFolder());
  }

  @Override
  public void put(String hash, Path spooled) throws IOException {
    Path shard = Files.createDirectories(shardOf(hash));
    sync(spooled);
    Files.move(spooled, shard.resolve(hash), StandardCopyOption.ATOMIC_MOVE);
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
  public Path spoolFolder() {
    return root.resolve("incoming");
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
