package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.IntNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every tool but click gives a new result each time, so the state must tell loop from progress. */
class RepeatsTest {
  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;

  /**
   * {@code a>b} edits the file from a to b, {@code =a} writes it, and {@code run:x} has an
   * argument.
   */
  private static Turn turn(String word) {
    if (word.contains(">")) {
      return call(
          "edit_file",
          "{'path':'f.txt','old_text':'%c','new_text':'%c'}"
              .formatted(word.charAt(0), word.charAt(2)));
    }
    if (word.startsWith("=")) {
      return call("write_file", "{'path':'f.txt','content':'" + word.substring(1) + "'}");
    }
    String[] parts = word.split(":", -1);
    return call(parts[0], parts.length == 1 ? "{}" : "{'what':'" + parts[1] + "'}");
  }

  @ParameterizedTest
  @CsvSource({
    "run a>b run b>c run c>d run, REPORTED, 4",
    "read a>b read b>c read, REPORTED, 3",
    "read run:1 read run:2 read run:3 read, REPORTED, 7",
    "read run read run read run read run read, REPORTED, 9",
    "read read read, LOOP_DETECTED, 2",
    "run run run, LOOP_DETECTED, 2",
    "read read:1 read read:2 read, LOOP_DETECTED, 4",
    "run a>b run b>a run a>c run c>a run, LOOP_DETECTED, 4",
    "read =a read x>y read, LOOP_DETECTED, 2",
    "click run click run click run click run, REPORTED, 8",
    "click:1 click:2 click:1 click:2 click:1 click:2 click:1, NO_PROGRESS, 4"
  })
  void aRepeatCountsOnlyInTheSameState(String script, Reason reason, int calls) throws IOException {
    Files.writeString(folder.resolve("f.txt"), "a");
    var clock = new AtomicInteger();
    rig.in(folder, "edit_file", "write_file")
        .tool(Rig.spec("read"), given -> ToolResult.of("At", IntNode.valueOf(clock.addAndGet(1))))
        .tool(
            Rig.spec("run").effect(Effect.LOCAL).idempotent(true),
            given -> ToolResult.of("At", IntNode.valueOf(clock.addAndGet(1))))
        .tool(
            Rig.spec("click").effect(Effect.LOCAL).idempotent(true),
            given -> ToolResult.of("Clicked", given))
        .playing(
            Stream.concat(
                    Arrays.stream(script.split(" ")).map(RepeatsTest::turn),
                    Stream.of(say("Done.")))
                .toArray(Turn[]::new));

    var report = rig.report();

    assertThat(report.getReason() == Reason.UNKNOWN ? Reason.REPORTED : report.getReason())
        .isEqualTo(reason);
    assertThat(rig.made()).hasSize(calls);
  }
}
