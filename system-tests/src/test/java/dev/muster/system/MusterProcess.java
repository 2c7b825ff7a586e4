package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One {@code ./muster} command in a process of its own, started as a user starts it. */
final class MusterProcess implements AutoCloseable {
  static final Path CHECKOUT = Path.of(System.getProperty("muster.checkout"));

  private final Process process;
  private final Path out;
  private final Path err;

  private MusterProcess(Process process, Path out, Path err) {
    this.process = process;
    this.out = out;
    this.err = err;
  }

  /** Starts the command in {@code folder}. */
  static MusterProcess start(Path folder, Object... args) {
    return start(folder, Map.of(), args);
  }

  static MusterProcess start(Path folder, Map<String, String> environment, Object... args) {
    var command = new ArrayList<>(List.of(CHECKOUT.resolve("muster").toString()));
    List.of(args).forEach(arg -> command.add(arg.toString()));
    return launch(args[0].toString(), folder, environment, command);
  }

  /** Starts any program as a command is started; {@code name} begins the name of its output. */
  static MusterProcess launch(
      String name, Path folder, Map<String, String> environment, List<String> command) {
    try {
      Path outputs = Files.createDirectories(CHECKOUT.resolve("system-tests/target/processes"));
      Path out = Files.createTempFile(outputs, name + "-", ".out");
      Path err = Path.of(out + ".err");
      var builder =
          new ProcessBuilder(command)
              .directory(folder.toFile())
              .redirectOutput(out.toFile())
              .redirectError(err.toFile());
      builder.environment().keySet().removeIf(key -> key.startsWith("MUSTER_"));
      builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
      builder.environment().put("MUSTER_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -Xmx1g");
      // A rebuild would replace the jars under the processes of other tests.
      builder.environment().put("MUSTER_NO_BUILD", "1");
      builder.environment().putAll(environment);
      return new MusterProcess(builder.start(), out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs the command in {@code folder}, to its end. */
  static Result run(Path folder, Object... args) {
    try (var process = start(folder, args)) {
      return process.awaitExit();
    }
  }

  Result awaitExit() {
    Patience.until("the process ends", () -> !process.isAlive());
    return new Result(process.exitValue(), Folders.read(out), Folders.read(err));
  }

  /** Waits until the process has printed {@code text}, and fails at once if it ends first. */
  void awaitOutput(String text) {
    Patience.until(
        "the process prints " + text, () -> !process.isAlive() || output().contains(text));
    assertThat(output()).contains(text);
  }

  /** Writes a line to its stdin. */
  void type(String line) {
    try {
      process.outputWriter().append(line).append('\n').flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Stdout, then stderr, so far. */
  String output() {
    return Folders.read(out) + Folders.read(err);
  }

  long pid() {
    return process.pid();
  }

  /** The histogram follows a full collection, and its last line holds the totals. */
  double liveHeapMegabytes() throws IOException {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    Process histogram =
        new ProcessBuilder(jcmd, String.valueOf(process.pid()), "GC.class_histogram").start();
    String text = new String(histogram.getInputStream().readAllBytes(), UTF_8).strip();
    return Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)) / (1024.0 * 1024);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Sends a signal by its name, such as {@code STOP}, {@code CONT} or {@code TERM}. */
  void signal(String name) {
    try {
      Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
      assertThat(kill.onExit().join().exitValue()).isZero();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As {@code kill -9}. */
  void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().orTimeout(30, SECONDS).join();
  }

  @Override
  public void close() {
    kill();
  }
}
