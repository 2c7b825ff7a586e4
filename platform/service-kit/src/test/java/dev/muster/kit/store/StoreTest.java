package dev.muster.kit.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.topics.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StoreTest {
  private static final Key TAG = Key.of('t');

  private final MemoryStore store = new MemoryStore();

  @Test
  void keysSortAsTheirPartsDo() {
    assertThat(Stream.of(Long.MIN_VALUE, -1L, 0L, 255L, 256L, Long.MAX_VALUE).map(TAG::number))
        .isSorted();
    assertThat(Stream.of("", "\0", "\0\0", "\1", "\2", "a", "a\0", "ab", "é"))
        .map(text -> TAG.text(text).number(-text.length()))
        .doesNotHaveDuplicates()
        .isSorted();
    assertThat(TAG.text("a").number(-7).lastNumber()).isEqualTo(-7);
  }

  @Test
  void prefixCoversItsOwnEntriesAndNoOthers() {
    for (String owner : List.of("a", "a\0", "ab", "")) {
      for (long number : List.of(1L, 255L, Long.MAX_VALUE)) {
        store.put(TAG.text(owner).number(number), new Gap(owner, "" + number));
      }
    }
    Key prefix = TAG.text("a");

    assertThat(store.list(prefix, null, 10, Gap.class))
        .map(Gap::getWhat)
        .containsOnly("a")
        .hasSize(3);
    assertThat(store.list(prefix, prefix.number(1), 1, Gap.class))
        .containsOnly(new Gap("a", "255"));
    assertThat(store.list(prefix, prefix.number(Long.MAX_VALUE), 10, Gap.class)).isEmpty();
  }

  @Test
  void commandRunsOnceUntilItsReceiptExpires() {
    Receipts<Gap> receipts = new Receipts<>(store, Gap.class);
    long week = Topic.RETENTION.toMillis();

    receipts.once("s", "c", 0, () -> new Gap("first", ""));

    assertThat(receipts.once("s", "c", week - 5_000, () -> new Gap("second", "")).getWhat())
        .isEqualTo("first");
    receipts.once("s", "other", week, () -> new Gap("other", ""));
    assertThat(Receipts.find(store, "s", "c", Gap.class)).isEmpty();
    assertThat(store.size()).isEqualTo(2);
  }

  @Test
  void expiriesComeInSlicesAndNoneIsLeftBehindTheCursor() {
    Expiries expiries = new Expiries(store);
    for (int i = 0; i < 100; i++) {
      expiries.add(TAG.number(i), 50);
    }

    assertThat(expiries.takeDue(60)).hasSize(64);
    expiries.add(TAG.number(-1), 10);
    assertThat(expiries.takeDue(60)).hasSize(37);
    assertThat(store.size()).isZero();
  }

  @Test
  void fenceCoversEarlierAttemptsOfOneIncarnationAndNeverFalls() {
    Fences.raise(store, new AttemptRef("t", 5L, 2));
    Fences.raise(store, new AttemptRef("t", 5L, 1));

    assertThat(Fences.refuses(store, new AttemptRef("t", 5L, 1))).isTrue();
    assertThat(Fences.refuses(store, new AttemptRef("t", 5L, 2))).isTrue();
    assertThat(Fences.refuses(store, new AttemptRef("t", 5L, 3))).isFalse();
    assertThat(Fences.refuses(store, new AttemptRef("t", 6L, 1))).isFalse();
  }
}
