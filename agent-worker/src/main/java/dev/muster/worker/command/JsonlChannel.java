package dev.muster.worker.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Outcome;
import dev.muster.runtime.process.ChildProcess;
import dev.muster.runtime.process.Finished;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Lines of JSON to and from a program. The pipes are served by threads of their own, so that a kill
 * reaches the agent whatever the program does.
 */
final class JsonlChannel implements AutoCloseable {
  private static final int LONGEST_LINE = 8 * 1024 * 1024;
  private static final int FIRST_SIGNAL_EXIT = 129;

  /** Ends the agent from inside a step too, without the step's being recorded as failed. */
  static final class Over extends Error {
    private static final long serialVersionUID = 1L;

    private final transient Outcome outcome;

    Over(ErrorClass errorClass, String message) {
      this.outcome = Outcome.failed(errorClass, message);
    }

    Outcome outcome() {
      return outcome;
    }
  }

  private final ChildProcess process;
  private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(4);
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("process-input").factory());
  private final Thread reader;
  private volatile boolean lineTooLong;

  JsonlChannel(ChildProcess process) {
    this.process = process;
    this.reader = Thread.ofPlatform().daemon().name("process-output").start(this::readAll);
  }

  void say(JsonNode line) throws InterruptedException {
    try {
      writer
          .submit(
              () -> {
                process.stdin().write((line + "\n").getBytes(UTF_8));
                process.stdin().flush();
                return line;
              })
          .get();
    } catch (ExecutionException ignored) {
      // The program has gone, and the next read says how.
    }
  }

  ObjectNode hear() throws InterruptedException {
    String line = process.redact(lines.take().orElse(""));
    if (lineTooLong) {
      throw new Over(ErrorClass.CONFIGURATION, "The program wrote a line of more than 8 MiB.");
    }
    if (line.isEmpty()) {
      int code = process.awaitExit();
      // A program that was killed from outside can carry on from its journal.
      throw new Over(
          code == Finished.TRANSIENT_EXIT || code >= FIRST_SIGNAL_EXIT
              ? ErrorClass.TRANSIENT
              : ErrorClass.CRASHED,
          "The program exited with code "
              + code
              + " before it reported. "
              + CommandRun.endOf(process.stderr()));
    }
    String why = "";
    try {
      if (PlainJson.parse(line) instanceof ObjectNode message && message.path("type").isTextual()) {
        return message;
      }
    } catch (InvalidInputException e) {
      why = ", which is " + e.getMessage();
    }
    throw new Over(
        ErrorClass.CONFIGURATION,
        "Each line on stdout must be a JSON object with a type; write anything else to stderr. Got "
            + Spelling.quote(line)
            + why);
  }

  private void readAll() {
    try {
      try (var stdout = new BufferedInputStream(process.stdout())) {
        var line = new ByteArrayOutputStream();
        for (int next = stdout.read(); next >= 0 && !lineTooLong; next = stdout.read()) {
          line.write(next);
          lineTooLong = line.size() > LONGEST_LINE;
          if (next == '\n') {
            offer(line);
          }
        }
        offer(line);
      } catch (IOException ignored) {
        // Killing a process closes its streams.
      }
      lines.put(Optional.empty());
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private void offer(ByteArrayOutputStream line) throws InterruptedException {
    String text = line.toString(UTF_8).strip();
    line.reset();
    if (!text.isEmpty()) {
      lines.put(Optional.of(text));
    }
  }

  @Override
  public void close() {
    reader.interrupt();
    writer.shutdownNow();
    try {
      // What it printed last, such as a traceback, may still be in the pipe.
      process.end();
    } catch (InterruptedException killed) {
      Thread.currentThread().interrupt();
    }
  }
}
