package dev.muster.runtime.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.StepException;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.task.ErrorClass;
import java.util.Optional;

/** The ledger service, as a worker reaches it. Both methods wait out an outage. */
public interface LedgerLink {
  /** Holds nothing, and refuses every write. */
  LedgerLink ABSENT =
      new LedgerLink() {
        @Override
        public Optional<LedgerReceipt> send(LedgerCommand command) {
          throw new StepException(ErrorClass.CONFIGURATION, "There is no ledger without a stack");
        }

        @Override
        public Optional<JsonNode> read(String ledger, String route) {
          return Optional.empty();
        }
      };

  /** Publishes a command and waits for its receipt; empty if the attempt has been fenced. */
  Optional<LedgerReceipt> send(LedgerCommand command) throws InterruptedException;

  /**
   * Reads a route under the ledger's own; empty if there is no such thing.
   *
   * @param route what follows the ledger's name, already escaped
   * @throws InvalidInputException if the query names a table or column that does not exist
   */
  Optional<JsonNode> read(String ledger, String route) throws InterruptedException;
}
