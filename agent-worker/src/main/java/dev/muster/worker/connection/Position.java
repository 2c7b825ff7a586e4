package dev.muster.worker.connection;

/** Where a record was written in its topic, so that a read can wait until it has been applied. */
record Position(int partition, long offset) {
  String asQuery() {
    return "partition=" + partition + "&offset=" + offset;
  }
}
