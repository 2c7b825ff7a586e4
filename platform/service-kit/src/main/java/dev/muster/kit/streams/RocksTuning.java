package dev.muster.kit.streams;

import java.util.Map;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.rocksdb.Options;

/**
 * Every service asks whether it has seen an id before, and mostly it has not, so its store is set
 * up for keys that are absent. Public because Kafka instantiates it.
 */
public final class RocksTuning implements RocksDBConfigSetter {
  @Override
  public void setConfig(String store, Options options, Map<String, Object> settings) {
    options.setOptimizeFiltersForHits(false);
    options.setMemtablePrefixBloomSizeRatio(0.02);
    options.setMemtableWholeKeyFiltering(true);
  }

  @Override
  public void close(String store, Options options) {}
}
