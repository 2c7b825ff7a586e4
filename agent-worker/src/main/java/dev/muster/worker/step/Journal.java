package dev.muster.worker.step;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Started;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.avro.specific.SpecificRecord;

/** Writes one attempt's entries, in order and without waiting until asked to. */
final class Journal {
  private final AttemptRef ref;
  private final Backend backend;
  private final Control control;
  private final Account account;
  private final ReentrantLock order = new ReentrantLock();
  private final List<Future<?>> unconfirmed = new ArrayList<>();
  private int sequence = 1;

  /** Carries on after {@link #first}. */
  Journal(AttemptRef ref, Backend backend, Control control, Account account) {
    this.ref = ref;
    this.backend = backend;
    this.control = control;
    this.account = account;
  }

  static JournalEntry first(Dispatch dispatch) {
    return new JournalEntry(
        dispatch.getRef(), 1, Instant.now(), Usages.zero(), new Started(dispatch));
  }

  void write(SpecificRecord body) {
    order.lock();
    try {
      var entry = new JournalEntry(ref, sequence + 1, Instant.now(), account.usage(), body);
      unconfirmed.add(backend.append(entry));
      sequence++;
    } finally {
      order.unlock();
    }
  }

  /** Waits until everything written so far is durable. */
  void sync() {
    order.lock();
    try {
      for (Future<?> write : unconfirmed) {
        control.offTheClock(
            () -> {
              write.get();
              return write;
            });
      }
      unconfirmed.clear();
    } finally {
      order.unlock();
    }
  }
}
