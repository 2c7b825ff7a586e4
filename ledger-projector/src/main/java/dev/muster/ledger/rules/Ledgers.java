package dev.muster.ledger.rules;

import dev.muster.kit.erasure.ErasurePass;
import dev.muster.kit.store.Fences;
import dev.muster.kit.store.Receipts;
import dev.muster.kit.store.Store;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.DropLedger;
import dev.muster.schemas.ledger.FenceAttempt;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.ledger.NoteOwner;
import dev.muster.schemas.ledger.RegisterTables;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.SettleRow;
import dev.muster.schemas.ledger.WriteRows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the commands of one partition's ledgers. It reads no clock and calls nothing. */
public final class Ledgers {
  private static final Logger LOG = LoggerFactory.getLogger(Ledgers.class);
  private static final int NAMED_CONFLICTS = 20;
  private static final int ID_LENGTH = 1_024;

  private final Store store;
  private final Receipts<LedgerReceipt> receipts;
  private final LedgerRemovals removals;
  private final Authors authors;

  public Ledgers(Store store) {
    this.store = store;
    this.receipts = new Receipts<>(store, LedgerReceipt.class);
    this.removals = new LedgerRemovals(store);
    this.authors = new Authors(store);
  }

  public List<ErasurePass> erasure() {
    return new LedgerErasure(store, removals).passes();
  }

  public LedgerRemovals removals() {
    return removals;
  }

  /** Applies a command whole or not at all, and returns the changes that it made. */
  public List<LedgerChange> apply(LedgerCommand command, Instant time) {
    Author author = command.getAuthor();
    var attempt = new AttemptRef(author.getTaskId(), author.getAdmitted(), author.getAttempt());
    var changes = new ArrayList<LedgerChange>();
    if (authors.isLate(command)) {
      return changes;
    }
    removals.finish(command.getLedger());
    if (command.getId().length() > ID_LENGTH || command.getLedger().length() > ID_LENGTH) {
      LOG.warn("Skipped a ledger command whose id or ledger is over {} characters", ID_LENGTH);
    } else if (command.getAction() instanceof DropLedger) {
      removals.begin(command.getLedger());
    } else if (command.getAction() instanceof NoteOwner) {
      authors.note(command);
    } else if (command.getAction() instanceof FenceAttempt) {
      Fences.raise(store, attempt);
    } else if (command.getAction() instanceof SettleRow) {
      // Nobody waits for its receipt, and its row knows a repeat by task and generation.
      LedgerReceipt receipt = carryOut(command, time, changes);
      if (receipt.getRefusal() != null) {
        LOG.warn("The report of {} fills no row: {}", author.getTaskId(), receipt.getMessage());
      }
    } else if (!Fences.refuses(store, attempt)) {
      // A fenced write leaves no receipt, because the next attempt sends it again under the same
      // id.
      receipts.once(
          command.getLedger(),
          command.getId(),
          time.toEpochMilli(),
          () -> carryOut(command, time, changes));
    }
    return changes;
  }

  private LedgerReceipt carryOut(LedgerCommand command, Instant time, List<LedgerChange> changes) {
    var ledger = new LedgerStore(store, command.getLedger());
    var edit = new LedgerEdit(ledger, command.getAuthor(), time);
    long before = edit.sequence();
    List<String> conflicts;
    try {
      conflicts = stage(command.getAction(), ledger, edit);
      edit.checkSize();
    } catch (LedgerRefusal refusal) {
      authors.note(command);
      return new LedgerReceipt(
          command.getId(), refusal.code(), refusal.getMessage(), before, List.of());
    }
    changes.addAll(edit.commit());
    authors.note(command);
    return new LedgerReceipt(
        command.getId(),
        null,
        "",
        edit.sequence(),
        conflicts.stream().limit(NAMED_CONFLICTS).toList());
  }

  private static List<String> stage(Object action, LedgerStore ledger, LedgerEdit edit) {
    switch (action) {
      case WriteRows write -> {
        return RowWrites.write(edit, write);
      }
      case RegisterTables register -> register.getTables().forEach(edit::register);
      case ResolveCell resolve -> RowWrites.resolve(edit, resolve);
      case LoadRows load -> new Batches(ledger, edit).load(load);
      case SettleRow settle -> new Batches(ledger, edit).settle(settle);
      default -> {}
    }
    return List.of();
  }
}
