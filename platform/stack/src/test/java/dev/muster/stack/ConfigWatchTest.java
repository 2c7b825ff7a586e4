package dev.muster.stack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.config.ConfigNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigWatchTest {
  @TempDir Path folder;
  private final List<String> events = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private Path file;
  private ConfigWatch watch;

  private final class Counter implements ConfigWatch.Follower {
    private final String section;

    Counter(String section) {
      this.section = section;
    }

    @Override
    public List<String> sections() {
      return List.of(section);
    }

    @Override
    public ConfigWatch.Change prepare(ConfigNode edited) {
      String value = section + " " + edited.get(section).get("n").as(Integer.class, 0);
      return ConfigWatch.Change.of(() -> events.add(value), () -> events.add("not " + value));
    }
  }

  @BeforeEach
  void watch() throws IOException {
    file = Files.writeString(folder.resolve("muster.yaml"), "version: 1");
    watch = new ConfigWatch(file, notes::add).add(new Counter("limits")).add(new Counter("worker"));
  }

  private void save(String text) throws Exception {
    Files.writeString(file, text);
    lookTwice();
  }

  private void lookTwice() throws InterruptedException {
    watch.look();
    watch.look();
  }

  @Test
  void aFileCountsOnceWhenItHasStoppedChanging() throws Exception {
    lookTwice();
    Files.writeString(file, "limits: {n: 1}\n");
    watch.look();
    save("limits: {n: 1}\nworker: {n: 2}");
    lookTwice();

    assertThat(events).containsExactly("limits 1", "worker 2");
    assertThat(notes).containsExactly("Took up the edit of " + file + ".");
  }

  @Test
  void oneBadSectionRefusesTheWholeEditUntilItIsMended() throws Exception {
    save("limits: {n: 1}\nworker:\n  n: many");
    assertThat(events).containsExactly("not limits 1");
    assertThat(watch.warnings()).singleElement().asString().contains("line 3: worker.n: expected");

    save("limits: {n: 1}\nworker:\n  n: 3");
    assertThat(events).endsWith("limits 1", "worker 3");
    assertThat(watch.warnings()).isEmpty();
  }

  @Test
  void aFileThatIsCutOffEmptyOrGoneChangesNothing() throws Exception {
    save("version: 1\nlimits: {n: ");
    save("");
    Files.delete(file);
    lookTwice();

    assertThat(events).isEmpty();
    assertThat(notes)
        .satisfiesExactly(
            note -> assertThat(note).contains("line 2: not valid YAML"),
            note -> assertThat(note).contains("the file is empty"),
            note -> assertThat(note).contains("there is no such file"));
  }

  @Test
  void aLinkThatIsPointedElsewhereIsFollowed() throws Exception {
    Path target = Files.writeString(folder.resolve("next.yaml"), "limits: {n: 7}");
    Path link = Files.createSymbolicLink(folder.resolve("link"), target);
    Files.move(link, file, StandardCopyOption.REPLACE_EXISTING);
    lookTwice();

    assertThat(events).startsWith("limits 7");
  }

  @Test
  void whatThisProcessCannotApplyIsNamed() throws Exception {
    watch.fix("worker.workspace");
    save("lanes: {llm: {concurrency: 1}}");
    save("worker:\n  workspace: elsewhere");

    assertThat(notes.getFirst()).endsWith("does not apply: lanes.");
    assertThat(notes.getLast()).contains("line 2: worker.workspace: cannot change while");
    assertThat(events).containsExactly("limits 0", "worker 0");
  }
}
