package dev.muster.scheduler.topology;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.RocksTuning;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompactionStyle;
import org.rocksdb.CompressionType;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * RocksDB as Kafka Streams sets it up, without Kafka. Writes wait for a commit, as they do there.
 */
final class RocksStore implements Store, AutoCloseable {
  private final Map<Key, byte[]> waiting = new LinkedHashMap<>();
  private final RocksDB db;

  RocksStore(Path folder) throws RocksDBException {
    RocksDB.loadLibrary();
    Options options =
        new Options()
            .setCreateIfMissing(true)
            .setTableFormatConfig(
                new BlockBasedTableConfig()
                    .setBlockCache(new LRUCache(50 << 20))
                    .setFilterPolicy(new BloomFilter()))
            .setWriteBufferSize(16 << 20)
            .setMaxWriteBufferNumber(3)
            .setCompressionType(CompressionType.NO_COMPRESSION)
            .setCompactionStyle(CompactionStyle.UNIVERSAL);
    new RocksTuning().setConfig("state", options, Map.of());
    db = RocksDB.open(options, folder.toString());
  }

  @Override
  public byte[] get(Key key) {
    try {
      return waiting.containsKey(key) ? waiting.get(key) : db.get(key.bytes());
    } catch (RocksDBException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void scan(Key from, Key to, Visitor visitor) {
    commit();
    try (RocksIterator rows = db.newIterator()) {
      for (rows.seek(from.bytes()); rows.isValid(); rows.next()) {
        Key key = Key.wrap(rows.key());
        if (key.compareTo(to) >= 0 || !visitor.visit(key, rows.value())) {
          return;
        }
      }
    }
  }

  @Override
  public void scanBack(Key from, Key to, Visitor visitor) {
    throw new AssertionError("Only queries scan backwards");
  }

  @Override
  public void put(Key key, byte[] value) {
    waiting.put(key, value);
  }

  @Override
  public void delete(Key key) {
    waiting.put(key, null);
  }

  void commit() {
    try (var batch = new WriteBatch();
        var options = new WriteOptions()) {
      for (Map.Entry<Key, byte[]> write :
          waiting.entrySet().stream().sorted(Map.Entry.comparingByKey()).toList()) {
        if (write.getValue() == null) {
          batch.delete(write.getKey().bytes());
        } else {
          batch.put(write.getKey().bytes(), write.getValue());
        }
      }
      db.write(options.setDisableWAL(true), batch);
      waiting.clear();
    } catch (RocksDBException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    db.close();
  }
}
