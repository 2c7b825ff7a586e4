package dev.muster.kit.streams;

/** Where a command was read, and the broker's time when it arrived there. */
public record Delivery(String topic, int partition, long offset, long timeMs) {
  @Override
  public String toString() {
    return "offset " + offset + " of " + topic + "-" + partition;
  }
}
