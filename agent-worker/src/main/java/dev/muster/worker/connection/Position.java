package dev.muster.worker.connection;

import dev.muster.schemas.common.Urls;

/** Where a record was written in its topic, so that a read can wait until it has been applied. */
record Position(int partition, long offset) {
  String addTo(String path) {
    return Urls.with(path, "partition", partition, "offset", offset);
  }
}
