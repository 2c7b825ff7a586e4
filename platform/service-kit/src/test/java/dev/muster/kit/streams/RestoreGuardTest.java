package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class RestoreGuardTest {
  private static final TopicPartition LOG = new TopicPartition("changelog", 0);
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final long NOW = 100 * DAY;

  private final RestoreGuard guard = new RestoreGuard();

  @Test
  void aFolderCatchesUpOnlyOnRecentRecordsThatFollowItsOwn() {
    guard.resume(LOG, 10);

    assertThat(guard.mayCatchUp(LOG, 11, NOW - 60_000, NOW)).isTrue();
    assertThat(guard.mayCatchUp(LOG, 11, NOW - DAY, NOW)).isFalse();
    assertThat(guard.mayCatchUp(LOG, 12, NOW, NOW)).isFalse();
  }

  @Test
  void anEmptyStoreTakesRecordsOfAnyAge() {
    guard.startEmpty(LOG, NOW);
    assertThat(guard.mayCatchUp(LOG, 500, DAY, NOW)).isTrue();

    guard.advance(LOG, 500, DAY);
    assertThat(guard.mayCatchUp(LOG, 900, 2 * DAY, NOW + 1_000)).isTrue();
  }

  @Test
  void aStandbyPassesAbortedRecordsUnlessItWasCutOffForLong() {
    guard.resume(LOG, 10);
    guard.advance(LOG, 20, NOW);
    guard.resume(LOG, 21);

    assertThat(guard.mayCatchUp(LOG, 90, NOW + 1_000, NOW + 1_000)).isTrue();
    assertThat(guard.mayCatchUp(LOG, 90, NOW + 2 * DAY, NOW + 2 * DAY)).isFalse();
    assertThat(guard.mayCatchUp(LOG, 22, NOW + 2 * DAY, NOW + 2 * DAY)).as("idle").isTrue();
  }
}
