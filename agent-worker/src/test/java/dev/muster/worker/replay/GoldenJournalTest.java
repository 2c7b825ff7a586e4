package dev.muster.worker.replay;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * The journal is an unedited export of examples/mend-links, run on SmolLM2-135M-Instruct under
 * llama-server. A change that fails this test also stops users' journals from replaying.
 */
class GoldenJournalTest {
  @Test
  void aRealModelsFailureReplaysToTheSameContextsAndReport() throws Exception {
    Path file = Path.of(requireNonNull(getClass().getResource("smollm2-mend-links.jsonl")).toURI());
    Recording recording = JournalFile.read(file);

    Replay replay = Replay.of(recording);

    assertThat(replay.differences()).isEmpty();
    assertThat(replay.contexts())
        .isNotEmpty()
        .hasSameSizeAs(recording.steps().stream().filter(Recording::isModelCall).toList());
    assertThat(replay.report().map(Report::getStatus)).contains(Status.FAILED);
  }
}
