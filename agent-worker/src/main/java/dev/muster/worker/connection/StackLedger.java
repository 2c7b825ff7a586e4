package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.ErrorClass;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;

/**
 * Writes to a ledger by topic, and reads it over HTTP.
 *
 * @param publish completes with the command's place in its topic
 */
record StackLedger(Function<LedgerCommand, Future<Position>> publish, Reads reads)
    implements LedgerLink {

  @Override
  public Optional<LedgerReceipt> send(LedgerCommand command) throws InterruptedException {
    Position place;
    try {
      place = publish.apply(command).get();
    } catch (ExecutionException e) {
      throw AttemptAbort.failed(
          ErrorClass.TRANSIENT, "The ledger could not be written: " + e.getCause());
    }
    return reads
        .find(place.addTo(Route.LEDGER_RECEIPT.path(command.getLedger(), command.getId())))
        .map(receipt -> PlainJson.fromReply(receipt, LedgerReceipt.class));
  }

  @Override
  public Optional<JsonNode> read(String ledger, String route) throws InterruptedException {
    return reads.find(Route.LEDGER_TABLES.path(ledger) + route);
  }
}
