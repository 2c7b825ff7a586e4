package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PendingCommitsTest {
  @Test
  void decidingEarlierCommandsAgainDoesNotLowerWhatAQueryWaitsFor() {
    var pending = new PendingCommits();
    pending.applying(0, 90);

    pending.applying(0, 41);
    assertThat(pending.applied(0)).isEqualTo(90);
    pending.applying(0, 91);
    assertThat(pending.applied(0)).isEqualTo(91);
    assertThat(pending.applied(1)).isEqualTo(-1);
  }

  @Test
  void aCommitThatIsOverBeforeAnyoneLooksStillCountsAsWorkOnce() {
    var pending = new PendingCommits();
    pending.setCommitComing(0, true);
    pending.setCommitComing(0, false);

    assertThat(pending.takeBusy()).isTrue();
    assertThat(pending.takeBusy()).isFalse();
  }
}
