package dev.muster.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.kernel.Phase.Event;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PhaseTest {
  private static Set<Phase> reachable(Phase from) {
    Set<Phase> seen = EnumSet.of(from);
    for (int i = 0; i < Phase.values().length; i++) {
      List.copyOf(seen).forEach(phase -> seen.addAll(phase.exits().values()));
    }
    return seen;
  }

  @Test
  void everyPhaseCanBeReached() {
    assertThat(reachable(Phase.SURVEY)).containsExactlyInAnyOrder(Phase.values());
  }

  @ParameterizedTest
  @EnumSource
  void everyPhaseCanComeToAnEnd(Phase phase) {
    assertThat(reachable(phase)).contains(Phase.HALT);
  }

  @Test
  void onlyVerificationLeadsToDone() {
    assertThat(Phase.values())
        .filteredOn(phase -> phase.exits().containsValue(Phase.DONE))
        .containsExactly(Phase.VERIFY);
  }

  @Test
  void onlyAResumeLeadsBackToWork() {
    assertThat(Phase.DONE.exits()).containsOnlyKeys(Event.RESUMED);
    assertThat(Phase.HALT.exits()).containsOnlyKeys(Event.RESUMED);
    assertThat(Phase.WRAP_UP.exits()).containsOnlyKeys(Event.HALTED, Event.RESUMED);
  }

  @Test
  void anEventOutOfPlaceIsLoud() {
    assertThatThrownBy(() -> Phase.ACT.after(Event.FINISHED))
        .isInstanceOf(IllegalStateException.class);
  }
}
