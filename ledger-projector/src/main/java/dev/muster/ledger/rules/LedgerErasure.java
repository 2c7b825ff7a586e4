package dev.muster.ledger.rules;

import dev.muster.kit.erasure.ErasureMarks;
import dev.muster.kit.erasure.ErasurePass;
import dev.muster.kit.erasure.ErasureSlice;
import dev.muster.kit.store.Fences;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.KeyParts;
import dev.muster.kit.store.Receipts;
import dev.muster.kit.store.Store;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.RowScrub;
import dev.muster.schemas.wire.StoredSerde;
import java.util.ArrayList;
import java.util.List;

/** Removes what a user's tasks wrote from every ledger of a partition. */
final class LedgerErasure {
  /** Erasure, ledger: those that the user's tasks have used. */
  private static final Key USED = Key.of('1');

  /** Erasure, ledger, change: the row whose history is being read. */
  private static final Key SCRUBS = Key.of('2');

  private final Store store;
  private final Authors authors;
  private final LedgerRemovals removals;

  LedgerErasure(Store store, LedgerRemovals removals) {
    this.store = store;
    this.authors = new Authors(store);
    this.removals = removals;
  }

  List<ErasurePass> passes() {
    List<ErasurePass> passes = new ArrayList<>();
    passes.add(new ErasurePass(LedgerKeys.CHANGES, this::change));
    LedgerKeys.BATCHES.forEach(prefix -> passes.add(new ErasurePass(prefix, this::ofTask)));
    passes.add(new ErasurePass(Authors.OWNERS, this::ofTask));
    passes.add(
        ErasurePass.deleting(
            Fences.FENCES,
            (slice, key, value) -> {
              var parts = new KeyParts(key);
              return ErasureMarks.coversTask(store, parts.text(), parts.number());
            }));
    passes.add(new ErasurePass(USED, this::dropIfVacant));
    passes.addAll(
        ErasurePass.deletingReceipts(
            (slice, ledger) ->
                isUsed(slice, ledger) && store.get(new LedgerKeys(ledger).state()) == null));
    passes.add(new ErasurePass(Receipts.RECEIPTS, this::receipt));
    for (Key notes : List.of(USED, SCRUBS)) {
      passes.add(
          ErasurePass.deleting(
              notes, (slice, key, value) -> key.firstNumber() <= slice.erasure().getId()));
    }
    return passes;
  }

  private Key change(ErasureSlice slice, Key key, byte[] value) {
    LedgerChange seen = StoredSerde.of(LedgerChange.class).decode(value);
    String ledger = seen.getLedger();
    if (seen.getKind() != ChangeKind.ERASED
        && !authors.isErased(slice.erasure(), ledger, seen.getAuthor())) {
      return key.end();
    }
    Key saved = SCRUBS.number(slice.erasure().getId()).text(ledger).number(seen.getSequence());
    RowScrub scrub = store.get(saved, RowScrub.class).orElse(null);
    LedgerChange change = store.get(key, LedgerChange.class).orElseThrow();
    // A ledger without a state is being removed as a whole.
    if (store.get(new LedgerKeys(ledger).state()) == null
        || (scrub == null && change.getKind() == ChangeKind.ERASED)) {
      return key.end();
    }
    noteUsed(slice, ledger);
    if (change.getKind() == ChangeKind.REGISTERED) {
      change.setAuthor(RowErasure.NOBODY);
      store.put(key, change);
      return key.end();
    }
    RowScrub progress = scrub == null ? RowScrub.newBuilder().build() : scrub;
    if (new RowErasure(store, slice, change, progress).advance()) {
      store.delete(saved);
      return key.end();
    }
    store.put(saved, progress);
    return key;
  }

  /** An entry whose key begins with a ledger, a task and the offset at which that was admitted. */
  private Key ofTask(ErasureSlice slice, Key key, byte[] value) {
    var parts = new KeyParts(key);
    String ledger = parts.text();
    String task = parts.text();
    long admitted = parts.number();
    if (!authors.isErased(slice.erasure(), ledger, task, admitted, false)) {
      return Key.of((char) key.bytes()[0]).text(ledger).text(task).number(admitted).end();
    }
    noteUsed(slice, ledger);
    slice.delete(key, value);
    return key.end();
  }

  /** A ledger's name and tables go too, unless somebody else has a use for them. */
  private Key dropIfVacant(ErasureSlice slice, Key key, byte[] value) {
    var parts = new KeyParts(key);
    parts.number();
    String ledger = parts.text();
    store
        .get(new LedgerKeys(ledger).state(), LedgerState.class)
        .filter(state -> state.getTables().stream().allMatch(table -> table.getRows() == 0))
        .filter(state -> !authors.anyOf(ledger))
        .ifPresent(
            state -> {
              removals.remove(ledger);
              slice.spend(state.getSequence());
            });
    return key.end();
  }

  /** A receipt does not say whose it is, and must stay to make a repeat harmless. */
  private Key receipt(ErasureSlice slice, Key key, byte[] value) {
    String ledger = new KeyParts(key).text();
    if (!isUsed(slice, ledger)) {
      return Receipts.RECEIPTS.text(ledger).end();
    }
    LedgerReceipt receipt = StoredSerde.of(LedgerReceipt.class).decode(value);
    if (receipt.getRefusal() != null || !receipt.getConflicts().isEmpty()) {
      receipt.setMessage(receipt.getRefusal() == null ? "" : "The reason was erased.");
      receipt.setConflicts(List.of());
      store.put(key, receipt);
    }
    return key.end();
  }

  private void noteUsed(ErasureSlice slice, String ledger) {
    store.put(USED.number(slice.erasure().getId()).text(ledger), new byte[0]);
  }

  private boolean isUsed(ErasureSlice slice, String ledger) {
    return store.get(USED.number(slice.erasure().getId()).text(ledger)) != null;
  }
}
