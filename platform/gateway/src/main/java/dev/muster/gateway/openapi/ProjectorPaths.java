package dev.muster.gateway.openapi;

import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.ledger.ChangePage;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.RowPage;

/** The routes of the journal's and the ledger's projectors. */
final class ProjectorPaths {
  private static final String PARTITION = "The partition that `offset` belongs to.";

  private ProjectorPaths() {}

  static void describeJournal(Paths paths, Shapes shapes) {
    paths
        .get("/journals/{taskId}", "A task's journal, the oldest entry first.")
        .paged()
        .consistent()
        .number("partition", PARTITION)
        .number("incarnation", "Which task of this id; the latest by default.")
        .text("from", "`start`, or `checkpoint` for the last checkpoint.")
        .gives(shapes.of(JournalPage.class));
  }

  static void describeLedger(Paths paths, Shapes shapes) {
    paths.get("/ledgers", "The ledgers.").paged().gives(shapes.page("ledgers", LedgerState.class));
    paths
        .get("/ledgers/{ledger}", "A ledger's tables and counts.")
        .consistent()
        .gives(shapes.of(LedgerState.class));
    paths
        .get("/ledgers/{ledger}/rows", "A table's rows.")
        .paged()
        .consistent()
        .text("table", "The table, if the ledger has several.")
        .text("where", "COLUMN=VALUE; may be repeated.")
        .flag("incomplete", "Only rows that are not complete.")
        .flag("conflicts", "Only rows with a conflict.")
        .gives(shapes.of(RowPage.class));
    paths
        .get("/ledgers/{ledger}/changes", "Changes in sequence, of the ledger or of one row.")
        .paged()
        .consistent()
        .number("row", "The row.")
        .text("table", "That row's table.")
        .gives(shapes.of(ChangePage.class));
    paths
        .get("/ledgers/{ledger}/batches/{taskId}", "Internal: a batch's unfinished rows.")
        .paged()
        .consistent()
        .number("admitted", "Which task of this id.")
        .gives(shapes.of(ItemPage.class));
    paths
        .get("/ledgers/{ledger}/receipts/{id}", "Internal: what came of a write.")
        .consistent()
        .number("partition", PARTITION)
        .gives(shapes.of(LedgerReceipt.class));
    paths
        .post("/ledgers/{ledger}/resolve", "Settle a conflict.")
        .takes(shapes.of(ResolveCell.class))
        .gives(shapes.of(LedgerReceipt.class));
  }
}
