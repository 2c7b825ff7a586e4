package dev.muster.kernel.replay;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The journals are unedited exports. A change that fails this test also stops users' journals from
 * replaying, and their unfinished tasks from going on.
 */
class GoldenJournalTest {
  @ParameterizedTest
  @CsvSource({
    // examples/mend-links in 0.1.0, on SmolLM2-135M-Instruct under llama-server.
    "smollm2-mend-links.jsonl, FAILED",
    // A scripted model in 0.1.0, whose quoted number, thinking and repeats read otherwise today.
    "0.1.0-loop.jsonl, PARTIAL"
  })
  void aJournalReplaysToTheSameContextsAndReport(String name, Status status) throws Exception {
    Path file = Path.of(requireNonNull(getClass().getResource(name)).toURI());
    Recording recording = JournalFile.read(file);

    Replay replay = Replay.of(recording);

    assertThat(replay.differences()).isEmpty();
    assertThat(replay.contexts())
        .isNotEmpty()
        .hasSameSizeAs(recording.steps().stream().filter(Recording::isModelCall).toList());
    assertThat(replay.report().map(Report::getStatus)).contains(status);
  }
}
