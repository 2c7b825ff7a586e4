package dev.muster.kit;

import java.nio.file.Path;
import java.util.Map;

/**
 * What sets one instance of a service apart from the others.
 *
 * @param stateDir holds RocksDB; it should last, since an empty one is rebuilt from Kafka
 * @param instanceId the same after a restart and different between instances, so that a restart
 *     takes its partitions back at once
 * @param advertisedUrl where other instances send the queries that this one owns; empty if alone
 * @param standbys how many other instances keep a warm copy of the state
 * @param streamsOverrides settings of Kafka Streams, by its own names
 */
public record ServiceSettings(
    Path stateDir,
    String instanceId,
    String advertisedUrl,
    int standbys,
    Map<String, String> streamsOverrides) {

  public ServiceSettings {
    streamsOverrides = Map.copyOf(streamsOverrides);
  }

  /** For the only instance. */
  public static ServiceSettings local(Path stateDir) {
    return new ServiceSettings(stateDir, "local", "", 0, Map.of());
  }

  public boolean isAlone() {
    return advertisedUrl.isEmpty();
  }
}
