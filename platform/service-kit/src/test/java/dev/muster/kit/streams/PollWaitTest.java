package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PollWaitTest {
  private static final Duration USUAL = Duration.ofMillis(250);

  private boolean busy;

  @Test
  void itWaitsBrieflyForAsLongAsTheServiceIsBusy() {
    var wait = new PollWait(true, Duration.ZERO, () -> busy);
    busy = true;
    assertThat(wait.at(0, Duration.ZERO)).isZero();
    assertThat(wait.at(nanos(20_000), USUAL)).hasMillis(25);

    busy = false;
    assertThat(wait.at(nanos(20_025), USUAL)).isEqualTo(USUAL);
  }

  @Test
  void onlyAnInstanceThatIsAloneIdlesAndRoutineRecordsDoNotStopIt() {
    var alone = new PollWait(true, Duration.ZERO, () -> false);
    var standby = new PollWait(false, Duration.ZERO, () -> false);
    alone.at(0, USUAL);
    standby.at(0, USUAL);
    alone.recordsCame(nanos(10_000), 1);

    assertThat(alone.at(nanos(11_000), USUAL)).hasSeconds(1);
    assertThat(standby.at(nanos(11_000), USUAL)).isEqualTo(USUAL);
  }

  @Test
  void aTrickleGathersAndABacklogDoesNot() {
    var wait = new PollWait(true, Duration.ofMillis(40), () -> true);
    assertThat(wait.restAt(0, USUAL)).isZero();

    wait.recordsCame(nanos(100), 3);
    assertThat(wait.restAt(nanos(110), USUAL)).hasMillis(30);
    assertThat(wait.restAt(nanos(110), Duration.ZERO)).isZero();
    assertThat(wait.restAt(nanos(150), USUAL)).isZero();

    wait.recordsCame(nanos(200), PollWait.MANY_RECORDS);
    assertThat(wait.restAt(nanos(200), USUAL)).isZero();
  }

  private static long nanos(long millis) {
    return Duration.ofMillis(millis).toNanos();
  }
}
