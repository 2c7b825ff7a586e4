package dev.muster.stack;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a process has started. It is all closed, newest first, when the command ends or when the
 * process gets SIGINT or SIGTERM.
 */
public final class Lifetime implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

  private final Deque<AutoCloseable> parts = new ArrayDeque<>();
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Thread hook;

  /** Runs {@code onSignal} before closing, if it is a signal that ends the process. */
  public Lifetime(Runnable onSignal) {
    hook =
        new Thread(
            () -> {
              onSignal.run();
              closeParts();
            },
            "muster-shutdown");
    Runtime.getRuntime().addShutdownHook(hook);
  }

  public synchronized <T extends AutoCloseable> T add(T part) {
    parts.push(part);
    if (ended.getCount() == 0) {
      closeParts();
      throw new CancellationException("stopped while starting");
    }
    return part;
  }

  /** Waits for a signal and for everything to close, and gives the exit code of a server. */
  public int await() throws InterruptedException {
    ended.await();
    return 0;
  }

  @Override
  public void close() {
    closeParts();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException e) {
      LOG.debug("The process is ending already", e);
    }
  }

  private synchronized void closeParts() {
    while (!parts.isEmpty()) {
      try {
        parts.pop().close();
      } catch (Exception e) {
        LOG.error("A part did not close cleanly", e);
      }
    }
    ended.countDown();
  }
}
