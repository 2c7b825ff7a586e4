package dev.muster.kit.streams;

/** Where a command was read, the broker's time when it arrived there, and its size. */
public record Delivery(String topic, int partition, long offset, long timeMs, int sizeBytes) {
  @Override
  public String toString() {
    return "offset " + offset + " of " + topic + "-" + partition;
  }
}
