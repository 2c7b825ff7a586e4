package dev.muster.scheduler.admission.state;

/** The store that holds all of the scheduler's state. */
public interface Store extends StoreView {
  void put(byte[] key, byte[] value);

  void delete(byte[] key);
}
