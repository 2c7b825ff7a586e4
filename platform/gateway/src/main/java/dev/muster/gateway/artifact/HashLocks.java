package dev.muster.gateway.artifact;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/** Keeps an upload from coming between the check of an artifact's age and its deletion. */
final class HashLocks {
  interface Action<T> {
    T run() throws IOException;
  }

  private final List<ReentrantLock> locks =
      Stream.generate(ReentrantLock::new).limit(1_024).toList();

  <T> T with(String hash, Action<T> action) throws IOException {
    ReentrantLock lock = locks.get(Math.floorMod(hash.hashCode(), locks.size()));
    lock.lock();
    try {
      return action.run();
    } finally {
      lock.unlock();
    }
  }
}
