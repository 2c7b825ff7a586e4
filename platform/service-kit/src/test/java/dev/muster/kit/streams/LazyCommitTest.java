package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LazyCommitTest {
  private final LazyCommit commit = new LazyCommit();

  @Test
  void aFewCommandsThatAreFollowedCommitAtTheFirstPauseAndManyOnlyAfterAnInterval() {
    commit.applied(1_000);
    commit.followed(1_000);
    assertThat(commit.dueMs()).isEqualTo(1_020);

    for (int i = 0; i < LazyCommit.FEW; i++) {
      commit.applied(1_010);
      commit.followed(1_010);
    }
    assertThat(commit.dueMs()).isEqualTo(1_200);
  }

  @Test
  void commandsThatNobodyFollowsWaitForALongerPauseOrASecond() {
    commit.applied(0);
    assertThat(commit.dueMs()).isEqualTo(200);

    commit.applied(900);
    assertThat(commit.dueMs()).isEqualTo(1_000);
  }

  @Test
  void theIntervalBeginsWithTheFirstCommandThatIsFollowed() {
    for (int i = 0; i < LazyCommit.FEW; i++) {
      commit.applied(0);
    }
    commit.applied(500);
    commit.followed(500);
    commit.applied(690);

    assertThat(commit.dueMs()).isEqualTo(700);
  }

  @Test
  void nothingIsDueAfterACommitAndNothingIsFollowed() {
    commit.applied(0);
    commit.followed(0);

    commit.committed();
    assertThat(commit.isComing()).isFalse();
    assertThat(commit.dueMs()).isEqualTo(Long.MAX_VALUE);

    commit.applied(5_000);
    assertThat(commit.dueMs()).isEqualTo(5_200);
  }
}
