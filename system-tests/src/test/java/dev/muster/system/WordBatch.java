package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A batch that touches every part of a stack: its rows are an artifact, and each fills a cell. */
final class WordBatch {
  static final int ROWS = 20;

  private WordBatch() {}

  /** Writes muster.yaml, with {@code more} sections, and its agent. */
  static Path project(Path folder, String more) {
    Folders.write(
        folder.resolve("measure.sh"),
        """
        #!/bin/sh
        word=$(sed 's/.*"word":"\\([^"]*\\)".*/\\1/')
        while [ -e "$word.hold" ]; do touch "$word.waits"; sleep 0.2; done
        echo "{\\"length\\": ${#word}}"
        """);
    return Folders.write(
        folder.resolve("muster.yaml"),
        "agents: {measure: {kind: command, command: [./measure.sh], effect: none}}\n" + more);
  }

  /** Writes the task file of a batch, whose ledger is named as the task is. */
  static Path task(Path folder, String id) {
    Folders.write(
        folder.resolve("words.csv"),
        IntStream.rangeClosed(1, ROWS)
            .mapToObj("x"::repeat)
            .collect(Collectors.joining("\n", "word\n", "\n")));
    return Folders.write(
        folder.resolve(id + ".yaml"),
        """
        task_id: %s
        agent: muster.batch
        goal: Measure the words.
        input:
          rows: words.csv
          key: [word]
          required: [length]
          each: {agent: measure, goal: Measure it.}
        """
            .formatted(id));
  }

  /** Checks what {@code submit --wait --json} printed. */
  static void assertFinished(Result submitted) {
    JsonNode report = submitted.expectExit(0).json().getFirst();
    assertThat(report.path("status").asText()).isEqualTo("SUCCEEDED");
    assertThat(report.at("/output/done").asInt()).isEqualTo(ROWS);
  }

  /** Checks what {@code ledger export} printed. */
  static void assertMeasured(Result exported) {
    assertThat(exported.expectExit(0).out()).hasLineCount(ROWS + 1);
    for (int length = 1; length <= ROWS; length++) {
      assertThat(exported.out()).containsPattern("(?m)^x{%1$d},%1$d\\b".formatted(length));
    }
  }
}
