package dev.muster.kit.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/** A store on the heap, for replays and tests. */
public final class MemoryStore implements Store {
  // A concurrent map, because a visitor may write during a scan.
  private final NavigableMap<byte[], byte[]> entries =
      new ConcurrentSkipListMap<>(Arrays::compareUnsigned);

  public int size() {
    return entries.size();
  }

  /** Every key and value, as text to look for words in. */
  public String contents() {
    var text = new StringBuilder();
    scan(
        Key.of('\0'),
        Key.of('~').end(),
        (key, value) -> {
          text.append(new String(key.bytes(), ISO_8859_1)).append(new String(value, ISO_8859_1));
          return true;
        });
    return text.toString();
  }

  @Override
  public byte @Nullable [] get(Key key) {
    return entries.get(key.bytes());
  }

  @Override
  public void put(Key key, byte[] value) {
    entries.put(key.bytes(), value);
  }

  @Override
  public void delete(Key key) {
    entries.remove(key.bytes());
  }

  @Override
  public void scan(Key from, Key to, Visitor visitor) {
    visit(range(from, to), visitor);
  }

  @Override
  public void scanBack(Key from, Key to, Visitor visitor) {
    visit(range(from, to).descendingMap(), visitor);
  }

  private NavigableMap<byte[], byte[]> range(Key from, Key to) {
    Key end = from.compareTo(to) < 0 ? to : from;
    return entries.subMap(from.bytes(), true, end.bytes(), false);
  }

  private static void visit(Map<byte[], byte[]> range, Visitor visitor) {
    for (Map.Entry<byte[], byte[]> entry : range.entrySet()) {
      if (!visitor.visit(Key.wrap(entry.getKey()), entry.getValue())) {
        return;
      }
    }
  }
}
