package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.journal.JournalEntry;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;

/** Keeps what a session publishes, and confirms journal entries at once. */
record RecordingTransport(List<Command> published) implements Transport {
  @Override
  public void publish(Command command) {
    published.add(command);
  }

  @Override
  public Future<Position> append(JournalEntry entry) {
    return CompletableFuture.completedFuture(new Position(0, 0));
  }

  @Override
  public JsonNode read(String path, Predicate<JsonNode> ready) {
    throw new AssertionError("A first attempt reads nothing, but this one read " + path);
  }

  @Override
  public LedgerLink ledger() {
    return new LocalBackend().ledger();
  }
}
