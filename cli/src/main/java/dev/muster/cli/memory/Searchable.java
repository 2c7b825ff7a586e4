package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.Output;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.IndexStatus;
import dev.muster.schemas.routes.Route;

/** Waits for a user's vectors, as long as they are being made. */
final class Searchable {
  private static final long POLL_MILLIS = 100;
  // A model that has just been swapped is reported as a problem for a moment.
  private static final int POLLS_WITH_A_PROBLEM = 10;

  private Searchable() {}

  static void await(Stack stack, String user, Output output) throws InterruptedException {
    for (int troubled = 0; ; Thread.sleep(POLL_MILLIS)) {
      JsonNode reply = stack.api().get(Urls.with(Route.MEMORY_INDEX.path(), "user", user));
      IndexStatus status = PlainJson.fromReply(reply, IndexStatus.class);
      if (status.getPending() == 0) {
        return;
      }
      troubled = status.getProblem().isEmpty() ? 0 : troubled + 1;
      if (troubled == POLLS_WITH_A_PROBLEM) {
        output.note("Searchable by words only, until the embedder is back: " + status.getProblem());
        return;
      }
      output.status("Embedding the memories of " + user + ": " + status.getPending() + " to go");
    }
  }
}
