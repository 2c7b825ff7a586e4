package dev.muster.scheduler.topology;

import dev.muster.kit.store.Key;
import dev.muster.scheduler.admission.state.Store;
import dev.muster.scheduler.admission.state.StoreView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Shows a service's store as the one that the state machine asks for. */
public final class SchedulerStore {
  private SchedulerStore() {}

  public static StoreView reading(dev.muster.kit.store.StoreView view) {
    return new Reading(view);
  }

  static Store writing(dev.muster.kit.store.Store store) {
    return new Writing(store);
  }

  private static class Reading implements StoreView {
    private final dev.muster.kit.store.StoreView view;

    Reading(dev.muster.kit.store.StoreView view) {
      this.view = view;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      return view.get(Key.wrap(key));
    }

    @Override
    public List<Map.Entry<byte[], byte[]>> scan(byte[] from, byte[] to, int limit) {
      List<Map.Entry<byte[], byte[]>> entries = new ArrayList<>();
      if (limit > 0) {
        view.scan(
            Key.wrap(from),
            Key.wrap(to),
            (key, value) -> entries.add(Map.entry(key.bytes(), value)) && entries.size() < limit);
      }
      return entries;
    }
  }

  private static final class Writing extends Reading implements Store {
    private final dev.muster.kit.store.Store store;

    Writing(dev.muster.kit.store.Store store) {
      super(store);
      this.store = store;
    }

    @Override
    public void put(byte[] key, byte[] value) {
      store.put(Key.wrap(key), value);
    }

    @Override
    public void delete(byte[] key) {
      store.delete(Key.wrap(key));
    }
  }
}
