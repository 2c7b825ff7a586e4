package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code muster run}, from a task file to its reports. */
@Tag("full")
class RunIT {
  @TempDir Path folder;

  @Test
  void carriesOnAfterACrashAndStartsAfreshOnceFinished() {
    Scripts scripts = Scripts.writeTo(folder);
    Folders.write(
        folder.resolve("task.yaml"),
        """
        {agent: brief, goal: It has no id.}
        ---
        {task_id: slow, agent: held, goal: It outlasts the first run.}
        """);
    try (var first = MusterProcess.start(folder, "run", ".", "--json")) {
      first.awaitOutput("SUCCEEDED");
      scripts.awaitStarts("slow", 1);
      assertThat(MusterProcess.run(folder, "ps", "--data", ".muster").expectExit(0).out())
          .contains("slow");
    }
    scripts.awaitNoProcess("slow", 1);
    scripts.release("slow");

    Path file = folder.resolve("task.yaml");
    String text = Folders.read(file);
    Folders.write(file, text.replace("It has no id.", "It was edited."));
    assertThat(MusterProcess.run(folder, "run", ".").expectExit(2).err())
        .contains("SUCCEEDED  It has no id.", "--unfinished stop");
    Folders.write(file, "# After the crash.\n" + text);

    List<JsonNode> reports = MusterProcess.run(folder, "run", ".", "--json").expectExit(0).json();

    assertThat(reports)
        .extracting(report -> report.path("status").asText())
        .containsExactly("SUCCEEDED", "SUCCEEDED");
    assertThat(Folders.lines(folder.resolve("brief.log"))).hasSize(2);

    MusterProcess.run(folder, "run", ".").expectExit(0);

    assertThat(Folders.lines(folder.resolve("brief.log"))).hasSize(4);
    assertThat(scripts.starts("slow")).isEqualTo(2);
    assertThat(
            MusterProcess.run(folder, "reports", "--from-start", "--json", "--data", ".muster")
                .json())
        .hasSize(3);
  }

  @Test
  void anAgentThatTheFileLacksIsRefusedBeforeKafkaStarts() {
    Scripts.writeTo(folder);
    Folders.write(folder.resolve("task.yaml"), "{agent: breif, goal: Test.}");

    assertThat(MusterProcess.run(folder, "run", ".").expectExit(2).err())
        .contains("breif", "brief");
    assertThat(folder.resolve(".muster/kafka")).doesNotExist();
  }

  @Test
  void aMisspelledSettingIsNamedWithTheOneThatWasMeant() {
    Folders.write(folder.resolve("muster.yaml"), "limits: {slotz: 2}");
    Folders.write(folder.resolve("task.yaml"), "{agent: brief, goal: Test.}");

    assertThat(MusterProcess.run(folder, "run", ".").expectExit(2).err())
        .contains("slotz", "slots");
  }

  @Test
  void aFolderThatHoldsNoStackIsNotMadeIntoOne() {
    assertThat(MusterProcess.run(folder, "ps", "--data", ".").expectExit(2).err())
        .contains("not the data folder");
    assertThat(folder).isEmptyDirectory();
  }
}
