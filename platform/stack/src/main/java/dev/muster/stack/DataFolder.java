package dev.muster.stack;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.topics.Namespace;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/** Where a process keeps what must outlive it. */
public record DataFolder(Path root) {
  public static final String DEFAULT_NAME = ".muster";

  static final String ARTIFACTS_PROPERTY = "muster.artifacts.dir";
  private static final String ADDRESS = "url";

  public static DataFolder beside(Path config) {
    return new DataFolder(config.resolveSibling(DEFAULT_NAME));
  }

  /** Refuses a folder on which no stack has run. */
  static DataFolder existing(Path folder) {
    var data = new DataFolder(folder);
    if (!Files.isDirectory(data.kafka())) {
      throw new InvalidInputException(
          folder
              + " is not the data folder of a 'run' or 'dev'. By default that is "
              + DEFAULT_NAME
              + ", beside muster.yaml.");
    }
    return data;
  }

  Path kafka() {
    return root.resolve("kafka");
  }

  /** The services' stores, which they rebuild from Kafka if they are deleted. */
  Path state() {
    return root.resolve("state");
  }

  /** Tells the services where their other files go. */
  Map<String, Object> properties() {
    return Map.of(ARTIFACTS_PROPERTY, root.resolve("artifacts").toString());
  }

  public Path log(String name) {
    return root.resolve("logs").resolve(name + ".log");
  }

  /** The namespace of the last stack on this folder. */
  Namespace namespace() throws IOException {
    return read("namespace").map(Namespace::new).orElse(Namespace.DEFAULT);
  }

  void remember(Namespace namespace) throws IOException {
    write("namespace", namespace.name());
  }

  /** Made up once, so that a restart on this folder takes back its partitions. */
  String instanceId() throws IOException {
    String id = read("instance").orElseGet(() -> UUID.randomUUID().toString());
    write("instance", id);
    return id;
  }

  /** The URL of the stack on this folder. It is stale unless some process holds the folder. */
  Optional<URI> address() throws IOException {
    return read(ADDRESS).map(URI::create);
  }

  void announce(URI server) throws IOException {
    write(ADDRESS, server.toString());
  }

  void withdrawAddress() throws IOException {
    Files.deleteIfExists(root.resolve(ADDRESS));
  }

  private Optional<String> read(String name) throws IOException {
    try {
      return Optional.of(Files.readString(root.resolve(name)).strip())
          .filter(text -> !text.isEmpty());
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private void write(String name, String line) throws IOException {
    Path draft = Files.writeString(root.resolve(name + ".new"), line + "\n");
    Files.move(draft, root.resolve(name), ATOMIC_MOVE);
  }
}
