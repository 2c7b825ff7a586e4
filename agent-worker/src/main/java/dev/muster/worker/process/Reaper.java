package dev.muster.worker.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A helper process that signals process groups, which Java cannot, and that kills them all when
 * this process dies, when no shutdown hook would run.
 */
final class Reaper {
  static final String MARK_VARIABLE = "MUSTER_PROCESS";
  static final Reaper INSTANCE = new Reaper();

  private final String owner = UUID.randomUUID().toString();
  private final AtomicLong marks = new AtomicLong();
  private final ReentrantLock lock = new ReentrantLock();
  private final Set<Long> watched = new HashSet<>();
  private @Nullable Process helper;

  private Reaper() {}

  /** Ends in a dot, so that no mark is the prefix of another. */
  String newMark() {
    return owner + "." + marks.incrementAndGet() + ".";
  }

  void watch(long group) {
    order("watch " + group, () -> watched.add(group));
  }

  void terminate(long group) {
    order("term " + group, () -> {});
  }

  void kill(long group, String mark) {
    order("kill " + group + " " + mark, () -> watched.remove(group));
  }

  private void order(String line, Runnable then) {
    lock.lock();
    try {
      if (helper == null || !helper.isAlive()) {
        helper = start();
      }
      exchange(helper, line);
      then.run();
    } catch (IOException e) {
      throw new UncheckedIOException("The process supervisor did not answer", e);
    } finally {
      lock.unlock();
    }
  }

  private Process start() throws IOException {
    var command = new ArrayList<>(Executables.IN_OWN_GROUP);
    try (InputStream script =
        Objects.requireNonNull(Reaper.class.getResourceAsStream("reaper.sh"))) {
      command.addAll(
          List.of(
              "/bin/sh", "-c", new String(script.readAllBytes(), UTF_8), "muster-reaper", owner));
    }
    var builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().keySet().retainAll(Set.of("PATH"));
    Process started = builder.start();
    for (long group : watched) {
      exchange(started, "watch " + group);
    }
    return started;
  }

  private static void exchange(Process helper, String line) throws IOException {
    helper.getOutputStream().write((line + "\n").getBytes(UTF_8));
    helper.getOutputStream().flush();
    if (helper.getInputStream().read() < 0) {
      throw new IOException("It ended during: " + line);
    }
  }
}
