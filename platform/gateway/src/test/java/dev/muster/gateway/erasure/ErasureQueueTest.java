package dev.muster.gateway.erasure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.routes.ServiceName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ErasureQueueTest {
  private final ErasureQueue queue = new ErasureQueue();
  private final List<String> done = new ArrayList<>();
  private boolean refuses = true;

  @Test
  void artifactStoreThatRefusesKeepsNoLaterUserInTheServices() throws Exception {
    Erasure ann = Erasure.newBuilder().setId(1).setUserHash("ann").build();
    Erasure bob = Erasure.newBuilder().setId(2).setUserHash("bob").build();
    List<Erasure> both = List.of(ann, bob);

    assertThatIOException().isThrownBy(() -> queue.work(List.of(ann), this::stepsOf));
    assertThat(queue.waitingFor(bob, both)).isEqualTo("an earlier erasure");
    assertThatIOException().isThrownBy(() -> queue.work(both, this::stepsOf));

    assertThat(done).contains("bob journal", "bob memory").doesNotHaveDuplicates();
    assertThat(queue.waitingFor(bob, both)).isEqualTo("artifacts (it is shared)");

    refuses = false;
    done.clear();
    queue.work(both, this::stepsOf);
    assertThat(done).containsExactly("ann artifacts", "bob artifacts");
  }

  private ErasureQueue.Steps stepsOf(Erasure erasure) {
    return new ErasureQueue.Steps() {
      @Override
      public void await(ServiceName service) {
        done.add(erasure.getUserHash() + " " + service);
      }

      @Override
      public void finish() throws IOException {
        if (refuses) {
          throw new IOException("it is shared");
        }
        done.add(erasure.getUserHash() + " artifacts");
      }
    };
  }
}
