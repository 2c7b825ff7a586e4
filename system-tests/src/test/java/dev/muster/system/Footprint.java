package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.LogScanner;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.common.Node;

/** Measures disk and memory, in bytes. */
final class Footprint {
  private Footprint() {}

  /** By topic, what the only broker holds. */
  static Map<String, Long> topics(Connection connection)
      throws InterruptedException, ExecutionException {
    Map<String, Long> sizes = new TreeMap<>();
    try (var admin = connection.admin()) {
      List<Integer> brokers = admin.describeCluster().nodes().get().stream().map(Node::id).toList();
      admin.describeLogDirs(brokers).allDescriptions().get().values().stream()
          .flatMap(folders -> folders.values().stream())
          .flatMap(folder -> folder.replicaInfos().entrySet().stream())
          .forEach(each -> sizes.merge(each.getKey().topic(), each.getValue().size(), Long::sum));
    }
    return sizes;
  }

  /** The keys and values that a store holds now. */
  static long store(Connection connection, Changelog log) {
    Map<ByteBuffer, Long> entries = new HashMap<>();
    try (var scanner = new LogScanner(connection)) {
      scanner.scan(
          log.topic(connection.namespace()),
          Map.of(),
          record -> {
            long size = record.value() == null ? 0 : record.key().length + record.value().length;
            entries.put(ByteBuffer.wrap(record.key()), size);
            return true;
          });
    }
    return entries.values().stream().mapToLong(Long::longValue).sum();
  }

  /** A file that goes meanwhile counts as empty. */
  static long files(File root) {
    File[] inside = root.listFiles();
    return inside == null ? root.length() : Stream.of(inside).mapToLong(Footprint::files).sum();
  }

  static long liveHeap(MusterProcess process) throws IOException {
    return (long) (process.liveHeapMegabytes() * 1024 * 1024);
  }

  static long resident(MusterProcess process) throws IOException {
    return Long.parseLong(output("ps", "-o", "rss=", "-p", String.valueOf(process.pid()))) * 1024;
  }

  private static String output(String... command) throws IOException {
    try (var printed = new ProcessBuilder(command).start().getInputStream()) {
      return new String(printed.readAllBytes(), UTF_8).strip();
    }
  }
}
