package dev.muster.cli.debug;

import dev.muster.cli.connection.Api;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;

/** Reads a task's deltas from its event stream in the background, and reconnects after a break. */
final class DeltaReader implements AutoCloseable {
  private static final String TYPE = "ReplyDelta";
  private static final String DATA = "data: ";
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

  private final BlockingQueue<ReplyDelta> queue = new ArrayBlockingQueue<>(1_000);
  private final Thread reader;

  DeltaReader(Api api, String task) {
    String path = Urls.with(Route.EVENTS.path(), "task", task, "type", TYPE);
    this.reader = Thread.ofPlatform().daemon().name("deltas").start(() -> follow(api, path));
  }

  /** What has come, waiting at most that long for the first. */
  List<ReplyDelta> take(Duration patience) throws InterruptedException {
    List<ReplyDelta> deltas = new ArrayList<>();
    ReplyDelta first = queue.poll(patience.toMillis(), TimeUnit.MILLISECONDS);
    if (first != null) {
      deltas.add(first);
      queue.drainTo(deltas);
    }
    return deltas;
  }

  private void follow(Api api, String path) {
    try {
      while (true) {
        try (BufferedReader lines = api.events(path)) {
          read(lines);
        } catch (IOException | InvalidInputException ignored) {
          // The journal still gives each reply once it is finished.
        }
        Thread.sleep(RETRY_PAUSE);
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private void read(BufferedReader lines) throws IOException, InterruptedException {
    String previous = "";
    for (String line = lines.readLine();
        line != null && !Thread.currentThread().isInterrupted();
        line = lines.readLine()) {
      if (previous.equals("event: " + TYPE) && line.startsWith(DATA)) {
        queue.put(
            PlainJson.fromReply(PlainJson.parse(line.substring(DATA.length())), ReplyDelta.class));
      }
      previous = line;
    }
  }

  @Override
  public void close() {
    reader.interrupt();
  }
}
