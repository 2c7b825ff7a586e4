package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.kit.store.Key;
import dev.muster.schemas.rows.CellText;
import java.util.List;
import java.util.stream.IntStream;

/** Where one ledger's entries lie in the store. These keys are permanent. */
record LedgerKeys(String ledger) {

  /** A batch: its task, and the offset that tells apart two uses of that id. */
  record BatchRef(String taskId, long admitted) {}

  static final Key CHANGES = Key.of('c');

  /** The prefixes of every {@link #tally}, {@link #items} and {@link #unfinished}. */
  static final List<Key> BATCHES = List.of(Key.of('B'), Key.of('b'), Key.of('u'));

  /** The prefix of every ledger's {@link #state}. */
  static Key states() {
    return Key.of('L');
  }

  Key state() {
    return states().text(ledger);
  }

  /** The prefix of the names of the ledgers whose entries are being removed. */
  static Key removals() {
    return Key.of('0');
  }

  Key removal() {
    return removals().text(ledger);
  }

  /** Between them, these prefixes cover every entry of the ledger. */
  List<Key> prefixes() {
    return IntStream.rangeClosed('A', 'z')
        .filter(Character::isLetter)
        .mapToObj(tag -> of((char) tag))
        .toList();
  }

  Key rows(String table) {
    return of('r').text(table);
  }

  /** Holds the number of the row with these key values. */
  Key numberOf(String table, JsonNode key) {
    Key entry = of('k').text(table);
    for (JsonNode value : key) {
      entry = entry.text(CellText.of(value));
    }
    return entry;
  }

  Key incomplete(String table) {
    return of('i').text(table);
  }

  Key conflicted(String table) {
    return of('x').text(table);
  }

  Key changes() {
    return CHANGES.text(ledger);
  }

  /** Lists the sequence numbers of one row's changes. */
  Key history(String table, long row) {
    return of('h').text(table).number(row);
  }

  Key lastTry(String table, long row) {
    return of('t').text(table).number(row);
  }

  Key tally(BatchRef batch) {
    return of('B', batch);
  }

  Key items(BatchRef batch) {
    return of('b', batch);
  }

  /** Lists the indexes of a batch's items that are not done. */
  Key unfinished(BatchRef batch) {
    return of('u', batch);
  }

  private Key of(char tag) {
    return Key.of(tag).text(ledger);
  }

  private Key of(char tag, BatchRef batch) {
    return of(tag).text(batch.taskId()).number(batch.admitted());
  }
}
