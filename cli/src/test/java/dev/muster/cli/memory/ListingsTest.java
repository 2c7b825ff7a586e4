package dev.muster.cli.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.memory.Memory;
import java.util.List;
import org.junit.jupiter.api.Test;

class ListingsTest {
  @Test
  void aReviewNamesEveryFlagOfAMemory() {
    var memory = new Memory();
    memory.setReason("one report");
    memory.setConflictsWith(List.of());
    assertThat(Listings.Review.why(memory)).isEqualTo("one report");

    memory.setConflictsWith(List.of("w2"));
    memory.setEvidenceRetracted(true);
    assertThat(Listings.Review.why(memory))
        .isEqualTo("may conflict with w2; its evidence was retracted");
  }
}
