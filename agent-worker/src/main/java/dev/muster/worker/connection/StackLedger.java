package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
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
    String place;
    try {
      place = publish.apply(command).get().asQuery();
    } catch (ExecutionException e) {
      throw AttemptAbort.failed(
          ErrorClass.TRANSIENT, "The ledger could not be written: " + e.getCause());
    }
    return read(command.getLedger(), "/receipts/" + Urls.escape(command.getId()) + "?" + place)
        .map(receipt -> PlainJson.fromReply(receipt, LedgerReceipt.class));
  }

  @Override
  public Optional<JsonNode> read(String ledger, String route) throws InterruptedException {
    return reads.find("ledgers/" + Urls.escape(ledger) + route);
  }
}
