package dev.muster.kit.store;

import dev.muster.schemas.topics.Topic;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecord;

/** Carries out each command once, and keeps its answer for a week, for repeats and for queries. */
public final class Receipts<R extends SpecificRecord> {
  /** The scope and the command's id follow. */
  public static final Key RECEIPTS = Key.of('?');

  private final Store store;
  private final Class<R> type;
  private final Expiries expiries;

  public Receipts(Store store, Class<R> type) {
    this.store = store;
    this.type = type;
    this.expiries = new Expiries(store);
  }

  public static <R extends SpecificRecord> Optional<R> find(
      StoreView view, String scope, String id, Class<R> type) {
    return view.get(RECEIPTS.text(scope).text(id), type);
  }

  /** The receipt of command {@code id}, which runs only if it has none yet. */
  public R once(String scope, String id, long nowMs, Supplier<R> command) {
    expiries.sweep(nowMs);
    Key key = RECEIPTS.text(scope).text(id);
    Optional<R> earlier = store.get(key, type);
    if (earlier.isPresent()) {
      return earlier.get();
    }
    R receipt = command.get();
    store.put(key, receipt);
    expiries.add(key, nowMs + Topic.RETENTION.toMillis());
    return receipt;
  }
}
