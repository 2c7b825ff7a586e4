package dev.muster.runtime.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ReaperTest {
  @TempDir Path folder;

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void scanThatHangsHoldsUpNoProgramAndTheNextOneServesThemAll() throws Exception {
    Path scans = folder.resolve("scans");
    Path hang = Files.createFile(folder.resolve("hang"));
    Path grep =
        Files.writeString(
            folder.resolve("grep"),
            """
            #!/bin/sh
            [ -d '%s' ] && echo $2 >> '%s'
            while [ -e '%s' ]; do sleep 0.05; done
            """
                .formatted(folder, scans, hang));
    assertThat(grep.toFile().setExecutable(true)).isTrue();
    var reaper = new Reaper(folder + File.pathSeparator + System.getenv("PATH"));
    List<String> marks = new ArrayList<>();

    for (int i = 0; i < 6; i++) {
      var command = new ArrayList<>(Executables.IN_OWN_GROUP);
      command.addAll(List.of("sh", "-c", "echo; exec sleep 100"));
      Process program = new ProcessBuilder(command).start();
      assertThat(program.getInputStream().read()).isEqualTo('\n');
      marks.add(reaper.newMark());
      reaper.watch(program.pid());
      reaper.kill(program.pid(), marks.getLast());
      assertThat(program.waitFor()).isEqualTo(137);
      await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(scans));
    }
    Files.delete(hang);

    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> Files.readString(scans).contains(marks.getLast()));
    assertThat(Files.readString(scans)).contains(marks).hasLineCount(2);
  }
}
