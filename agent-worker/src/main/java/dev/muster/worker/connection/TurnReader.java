package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Turn;
import java.util.ArrayList;
import java.util.List;

/** Reads the end of a task's conversation from the scheduler, however long the whole has grown. */
final class TurnReader {
  private static final int MOST_TURNS = 200;
  private static final int MOST_CHARS = 1_000_000;
  private static final int PAGE = 25;

  private TurnReader() {}

  /** The oldest first. */
  static List<Turn> read(Transport transport, AttemptRef ref) throws InterruptedException {
    // A state that knows of this attempt also has the report of the turn before it.
    transport.read(
        Route.TASK.path(ref.getTaskId()),
        detail -> detail.at("/task/attempt").asInt() >= ref.getAttempt());
    String path = Urls.with(Route.TURNS.path(ref.getTaskId()), "limit", PAGE);
    List<Turn> turns = new ArrayList<>();
    long chars = 0;
    String after = null;
    do {
      JsonNode page = transport.read(Urls.with(path, "after", after), reply -> true);
      for (JsonNode turn : page.path("turns")) {
        if (turns.size() == MOST_TURNS || chars > MOST_CHARS) {
          return turns.reversed();
        }
        chars += turn.toString().length();
        turns.add(PlainJson.fromReply(turn, Turn.class));
      }
      after = page.hasNonNull("next") ? page.get("next").asText() : null;
    } while (after != null);
    return turns.reversed();
  }
}
