package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.erasure.ErasureSlice;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowScrub;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.StoredSerde;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Takes a user out of one row. Every change holds the whole row as it was, so the history is read
 * in order, and another author's change keeps only the values that others gave. The user's own
 * changes stay as empty ones, which leaves the sequence without gaps.
 */
final class RowErasure {
  static final Author NOBODY = Author.newBuilder().build();

  private static final String ERASED_ERROR = "the reason was erased";

  private final Store store;
  private final LedgerStore ledger;
  private final ErasureSlice slice;
  private final RowScrub scrub;
  private final String table;
  private final long number;

  RowErasure(Store store, ErasureSlice slice, LedgerChange first, RowScrub scrub) {
    this.store = store;
    this.ledger = new LedgerStore(store, first.getLedger());
    this.slice = slice;
    this.scrub = scrub;
    this.table = first.getTable();
    this.number = first.getRow();
    // Avro's own maps and defaults may be shared.
    scrub.setGiven(new HashMap<>(scrub.getGiven()));
    scrub.setErased(new HashMap<>(scrub.getErased()));
    scrub.setChosen(new HashMap<>(scrub.getChosen()));
  }

  /** Goes on for as long as the slice allows, and says whether the row is done. */
  boolean advance() {
    Optional<Row> row = ledger.row(table, number);
    if (!readHistory(row.isEmpty())) {
      return false;
    }
    if (row.isEmpty()) {
      return true;
    }
    slice.release(StoredSerde.of(Row.class).encode(row.get()));
    slice.countRemoved();
    var edit = new LedgerEdit(ledger, NOBODY, slice.time());
    if (scrub.getShared()) {
      edit.erasePart(edit.table(table), row.get(), this::withdraw);
    } else {
      edit.erase(edit.table(table), row.get());
    }
    edit.commit()
        .forEach(change -> slice.outbox().send(Topic.LEDGER_CHANGES, change.getLedger(), change));
    // If the row is gone, a second reading empties what people did to it, which holds its key.
    scrub.setAfter(0);
    return scrub.getShared();
  }

  private boolean readHistory(boolean rowGone) {
    Key history = ledger.keys().history(table, number);
    boolean[] ended = {true};
    store.scan(
        history.number(scrub.getAfter()).end(),
        history.end(),
        (entry, unused) -> {
          Key key = ledger.keys().changes().number(entry.lastNumber());
          byte[] stored = Objects.requireNonNull(store.get(key));
          LedgerChange change = StoredSerde.of(LedgerChange.class).decode(stored);
          slice.spend(stored);
          if (rowGone) {
            store.delete(entry);
          }
          LedgerChange kept = rowGone ? emptied(change) : scrubbed(change);
          if (scrub.getMet()) {
            slice.release(stored);
            store.put(key, kept);
          }
          scrub.setAfter(entry.lastNumber());
          ended[0] = !slice.isSpent();
          return ended[0];
        });
    return ended[0];
  }

  private LedgerChange scrubbed(LedgerChange change) {
    Map<String, Long> written = hashes(change.getWritten());
    boolean setsInput = change.getKind() == ChangeKind.LOADED;
    boolean setsError = setsInput || change.getKind() == ChangeKind.FAILED;
    if (isErased(change.getAuthor())) {
      scrub.setMet(true);
      scrub.getErased().putAll(written);
      scrub.setOwnsInput(scrub.getOwnsInput() || setsInput);
      scrub.setOwnsError(setsError ? !setsInput : scrub.getOwnsError());
      return emptied(change);
    }
    if (change.getKind() == ChangeKind.RESOLVED
        && scrub.getErased().entrySet().containsAll(written.entrySet())
        && !scrub.getGiven().entrySet().containsAll(written.entrySet())) {
      written.keySet().forEach(column -> scrub.getChosen().put(column, change.getSequence()));
      return emptied(change);
    }
    scrub.setShared(scrub.getShared() || !change.getAuthor().getTaskId().isEmpty());
    scrub.setOwnsInput(scrub.getOwnsInput() && !setsInput);
    scrub.setOwnsError(scrub.getOwnsError() && !setsError);
    Map<String, Long> after = hashes(change.getAfter());
    Map<String, Long> given = new HashMap<>(scrub.getMet() && !setsInput ? Map.of() : after);
    if (scrub.getMet()) {
      given.entrySet().removeAll(hashes(change.getBefore()).entrySet());
      change.setBefore(givenOf(change.getBefore()).toString());
    }
    given.putAll(hashes(change.getKey()));
    given.putAll(written);
    scrub.getGiven().putAll(given);
    if (change.getKind() != ChangeKind.ERASED) {
      // Keeps what is stored between two slices smaller than the row.
      scrub
          .getGiven()
          .keySet()
          .removeIf(name -> !after.containsKey(name) && !change.getConflicts().contains(name));
    }
    change.setAfter(givenOf(change.getAfter()).toString());
    change.setError(errorOf(change.getError()));
    return change;
  }

  private void withdraw(Row row) {
    Cells.withdraw(
        row,
        claim ->
            isErased(claim.getAuthor()) || scrub.getChosen().containsValue(claim.getSequence()));
    if (scrub.getOwnsInput() && row.getInput() != null) {
      row.setInput(givenOf(row.getInput()).toString());
    }
    row.setError(errorOf(row.getError()));
    if (scrub.getOwnsError()) {
      row.setUncertainTask(null);
    }
  }

  private boolean isErased(Author author) {
    return new Authors(store).isErased(slice.erasure(), ledger.keys().ledger(), author);
  }

  private @Nullable String errorOf(@Nullable String error) {
    return error != null && scrub.getOwnsError() ? ERASED_ERROR : error;
  }

  /** The part of an object that others than the user gave. */
  private ObjectNode givenOf(String json) {
    Map<String, Long> given = hashes(json);
    given.entrySet().retainAll(scrub.getGiven().entrySet());
    return ((ObjectNode) PlainJson.parse(json)).retain(given.keySet());
  }

  private static Map<String, Long> hashes(String json) {
    Map<String, Long> hashes = new HashMap<>();
    for (Map.Entry<String, JsonNode> field : PlainJson.parse(json).properties()) {
      String hash = Hashes.ofJson(field.getValue());
      hashes.put(field.getKey(), HexFormat.fromHexDigitsToLong(hash, 0, 16));
    }
    return hashes;
  }

  private static LedgerChange emptied(LedgerChange change) {
    return LedgerChange.newBuilder()
        .setLedger(change.getLedger())
        .setSequence(change.getSequence())
        .setKind(ChangeKind.ERASED)
        .setTable(change.getTable())
        .setRow(change.getRow())
        .setAuthor(NOBODY)
        .setEvidence(List.of())
        .setAt(change.getAt())
        .build();
  }
}
