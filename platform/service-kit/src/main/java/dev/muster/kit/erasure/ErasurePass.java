package dev.muster.kit.erasure;

import dev.muster.kit.store.Expiries;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.KeyParts;
import dev.muster.kit.store.Receipts;
import java.util.List;
import java.util.function.BiPredicate;

/** One walk of an erasure over the entries under a prefix. */
public record ErasurePass(Key prefix, Step step) {
  /** Deals with one entry, in bounded work. */
  @FunctionalInterface
  public interface Step {
    /**
     * The value may be older than what an earlier step of this slice wrote.
     *
     * @return where to go on: {@code key} to see it again, and {@code key.end()} for the next
     */
    Key visit(ErasureSlice slice, Key key, byte[] value);
  }

  /** Says whether an entry is the user's. */
  @FunctionalInterface
  public interface Test {
    boolean covers(ErasureSlice slice, Key key, byte[] value);
  }

  /** A pass that deletes each entry that is the user's. */
  public static ErasurePass deleting(Key prefix, Test test) {
    return new ErasurePass(
        prefix,
        (slice, key, value) -> {
          if (test.covers(slice, key, value)) {
            slice.delete(key, value);
          }
          return key.end();
        });
  }

  /** Passes that delete the receipts of some scopes, and the entries by which they expire. */
  public static List<ErasurePass> deletingReceipts(BiPredicate<ErasureSlice, String> scopes) {
    Test receipt = (slice, key, value) -> scopes.test(slice, new KeyParts(key).text());
    return List.of(
        deleting(Receipts.RECEIPTS, receipt),
        deleting(
            Expiries.INDEX,
            (slice, key, value) ->
                value[0] == Receipts.RECEIPTS.bytes()[0]
                    && receipt.covers(slice, Key.wrap(value), value)));
  }
}
