package dev.muster.ledger.rules;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.schemas.ledger.LedgerState;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/**
 * Removes the ledgers of forgotten runs: from every query at once, and from the store in slices.
 */
public final class LedgerRemovals {
  private static final int SLICE = 4_096;

  private final Store store;
  private final SequencedSet<String> underWay = new LinkedHashSet<>();

  LedgerRemovals(Store store) {
    this.store = store;
    Key all = LedgerKeys.removals();
    store.scan(all, all.end(), (key, name) -> underWay.add(new String(name, UTF_8)));
  }

  public boolean anyLeft() {
    return !underWay.isEmpty();
  }

  /** Removes one more slice, if any is left. */
  public void advance() {
    if (anyLeft()) {
      removeSlice(underWay.getFirst());
    }
  }

  void begin(String ledger) {
    var keys = new LedgerKeys(ledger);
    if (store.get(keys.state(), LedgerState.class).filter(LedgerState::getExpires).isPresent()) {
      remove(ledger);
    }
  }

  /** Begins with a ledger whether or not it expires. */
  void remove(String ledger) {
    var keys = new LedgerKeys(ledger);
    store.delete(keys.state());
    store.put(keys.removal(), ledger.getBytes(UTF_8));
    underWay.add(ledger);
    removeSlice(ledger);
  }

  /** A ledger that is begun anew under the same name must find nothing of the old one. */
  void finish(String ledger) {
    while (underWay.contains(ledger)) {
      removeSlice(ledger);
    }
  }

  private void removeSlice(String ledger) {
    var keys = new LedgerKeys(ledger);
    List<Key> slice = new ArrayList<>();
    for (Key prefix : keys.prefixes()) {
      if (slice.size() < SLICE) {
        store.scan(prefix, prefix.end(), (key, value) -> slice.add(key) && slice.size() < SLICE);
      }
    }
    slice.forEach(store::delete);
    if (slice.size() < SLICE) {
      store.delete(keys.removal());
      underWay.remove(ledger);
    }
  }
}
