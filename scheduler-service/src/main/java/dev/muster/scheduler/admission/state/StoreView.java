package dev.muster.scheduler.admission.state;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads an ordered key-value store. Keys compare as unsigned bytes. */
public interface StoreView {
  byte @Nullable [] get(byte[] key);

  /** The first {@code limit} entries from {@code from} up to, but not including, {@code to}. */
  List<Map.Entry<byte[], byte[]>> scan(byte[] from, byte[] to, int limit);
}
