package dev.muster.cli.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.reflect.Proxy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The lines of standard input, read in the background so that a turn can be watched meanwhile. */
final class Keyboard {
  private static final int MOST_AHEAD = 1_000;

  /** Empty stands for the end of input, and is never taken out. */
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>(MOST_AHEAD);

  private final Deque<String> typedAhead = new ArrayDeque<>();
  private final boolean interactive;

  Keyboard(InputStream in, boolean interactive) {
    this.interactive = interactive;
    Thread.ofPlatform().daemon().name("keyboard").start(() -> read(in));
  }

  /** Not by {@code System.console()}, whose meaning differs from one JDK to the next. */
  static boolean isTerminal() throws IOException, InterruptedException {
    return new ProcessBuilder("sh", "-c", "test -t 0").inheritIO().start().waitFor() == 0;
  }

  /** Has Ctrl-C run the action, and no longer end the process. */
  static void onInterrupt(Runnable action) throws ReflectiveOperationException {
    // By reflection, since naming these classes gives a compiler warning that cannot be silenced.
    Class<?> signal = Class.forName("sun.misc.Signal");
    Class<?> handler = Class.forName("sun.misc.SignalHandler");
    Object proxy =
        Proxy.newProxyInstance(
            Keyboard.class.getClassLoader(),
            new Class<?>[] {handler},
            (self, method, arguments) -> {
              action.run();
              return null;
            });
    signal
        .getMethod("handle", signal, handler)
        .invoke(null, signal.getConstructor(String.class).newInstance("INT"), proxy);
  }

  /** Waits for the next thing to say; empty at the end of input. */
  Optional<String> next() throws InterruptedException {
    if (!typedAhead.isEmpty()) {
      return Optional.of(typedAhead.remove());
    }
    Optional<String> line = lines.take();
    if (line.isEmpty()) {
      lines.put(line);
    }
    return line;
  }

  /** Keeps what a person typed before they saw a question from being taken as its answer. */
  void beginQuestion() {
    while (interactive && hasLine()) {
      typedAhead.add(lines.remove().orElseThrow());
    }
  }

  /** The answer, if it has come. */
  Optional<String> answer() {
    return hasLine() ? lines.remove() : Optional.empty();
  }

  boolean hasEnded() {
    Optional<String> first = lines.peek();
    return first != null && first.isEmpty();
  }

  private boolean hasLine() {
    return !lines.isEmpty() && !hasEnded();
  }

  private void read(InputStream in) {
    try {
      try {
        var reader = new BufferedReader(new InputStreamReader(in, UTF_8));
        for (var each = reader.lines().iterator(); each.hasNext(); ) {
          lines.put(Optional.of(each.next()));
        }
      } finally {
        lines.put(Optional.empty());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
