package dev.muster.cli.tasks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TaskFileTest {
  private static final String YAML =
      """
      task_id: a
      agent: probe
      goal: Größe 磁盘
      input: {hosts: [x, y]}
      ---
      task_id: b
      agent: probe
      goal: two
      ---
      """;
  private static final String FIRST =
      "{\"task_id\":\"a\",\"agent\":\"probe\",\"goal\":\"Größe 磁盘\",\"input\":{\"hosts\":[\"x\",\"y\"]}}";
  private static final String SECOND = "{\"task_id\":\"b\",\"agent\":\"probe\",\"goal\":\"two\"}";

  @TempDir Path folder;

  @Test
  void yamlJsonAndJsonLinesGiveTheSameRequests() throws IOException {
    List<TaskRequest> expected = read("t.yaml", YAML);

    assertThat(expected).extracting(TaskRequest::getGoal).containsExactly("Größe 磁盘", "two");
    assertThat(read("t.json", "[" + FIRST + ",\n" + SECOND + "]")).isEqualTo(expected);
    assertThat(read("t.JSONL", FIRST + "\r\n\r\n" + SECOND + "\r\n")).isEqualTo(expected);
    assertThat(read("t.txt", FIRST + "\n" + SECOND)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void filesFromWindowsReadAsCleanOnes(String encoding) throws IOException {
    byte[] saved = ("\uFEFF" + YAML.replace("\n", "\r\n")).getBytes(Charset.forName(encoding));

    assertThat(TaskFile.read(Files.write(folder.resolve("w.yaml"), saved)).requests())
        .isEqualTo(read("t.yaml", YAML));
  }

  @Test
  void anotherEncodingIsRefusedAndNotMisread() throws IOException {
    Path file = Files.write(folder.resolve("t.yaml"), "agent: a\ngoal: Größe".getBytes(ISO_8859_1));

    assertThatThrownBy(() -> TaskFile.read(file)).hasMessageContaining("save it as UTF-8");
  }

  @Test
  void whatOnlyYamlTakesForNumberOrBooleanStaysText() throws IOException {
    String input = "{zip: 01234, land: NO, at: 12:30, day: 2026-01-31, price: 1.10, ok: true}";

    assertThat(read("t.yaml", "agent: a\ngoal: g\ninput: " + input).getFirst().getInput())
        .isEqualTo(
            "{\"zip\":\"01234\",\"land\":\"NO\",\"at\":\"12:30\",\"day\":\"2026-01-31\",\"price\":1.10,\"ok\":true}");
  }

  @Test
  void aliasesAndMergesAreFollowed() throws IOException {
    String list = "- &base {task_id: a, agent: probe, goal: g}\n- {<<: *base, task_id: b}\n";

    assertThat(read("t.yaml", list))
        .extracting(request -> request.getTaskId() + request.getAgent())
        .containsExactly("aprobe", "bprobe");
  }

  @Test
  void misspelledKeyNamesItsLineAndTheNearestKey() {
    assertRefused("t.yaml", YAML + "agent: a\ngaol: g\n", "line 11", "'gaol'", "'goal'");
    assertRefused("t.yaml", "agent: a\ngoal: g\nbudget:\n  tokns: 5\n", "line 4", "'tokens'");
    assertRefused(
        "t.json", "{\"agent\": \"a\",\n\"goal\": \"g\",\n\"imput\": 1}", "line 3", "'input'");
  }

  @Test
  void badValueNamesItsLine() {
    assertRefused(
        "t.yaml", "agent: a\ngoal: g\nbudget:\n  hard_timeout: soon\n", "line 4", "hard_timeout");
  }

  @Test
  void everyBadTaskIsNamedAndNoneIsSubmitted() {
    assertRefused(
        "t.jsonl",
        "{\"agent\":\"a\"}\n" + SECOND + "\n{\"goal\":\"g\"}\n",
        "line 1: the key 'goal'",
        "line 3: the key 'agent'",
        "Nothing was submitted");
  }

  @Test
  void brokenSyntaxNamesItsLine() {
    assertRefused("t.jsonl", SECOND + "\n{\"agent\": oops}\n", "line 2", "not valid JSON");
    assertRefused("t.yaml", "agent: a\ngoal: g\n\tinput: 1\n", "line 3", "not valid YAML");
    assertRefused("t.yaml", "agent: a\ngoal: g\nagent: b\n", "line 3", "appears twice");
    assertRefused("t.yaml", "agent:\u00A0a\ngoal: g\n", "line 1", "no-break space");
    assertRefused("t.yaml", "agent: a\ngoal: Fix: this\n", "line 2", "in quotes");
    assertRefused("t.yaml", "agent: a\ngoal: g\npriority: '5'\n", "found the text '5'");
    assertRefused("t.yaml", "agent: a\ngoal: g\ndeadline: 60\n", "line 3", "a unit");
    assertRefused("t.yaml", "# nothing\n", "holds no task");
  }

  @Test
  void anIdNamesOneTask() throws IOException {
    assertThat(read("t.jsonl", SECOND + "\n" + SECOND)).hasSize(1);
    assertRefused("t.jsonl", SECOND + "\n" + SECOND.replace("two", "2"), "line 2", "at line 1");
  }

  @Test
  void oversizedDeepAndMultiplyingRequestsAreRefused() {
    assertRefused("t.yaml", "agent: a\ngoal: " + "x".repeat(300_000), "the limit is 262144");
    assertRefused("t.yaml", "agent: a\ngoal: g\ninput: " + "[".repeat(5_000), "Nesting Depth");
    assertRefused("t.yaml", "agent: a\ngoal: g\ninput: &self [*self]", "deep");
    var bomb = new StringBuilder("agent: a\ngoal: g\ninput:\n  k0: &k0 [x, x]\n");
    for (int i = 1; i < 40; i++) {
      bomb.append("  k%d: &k%d [*k%d, *k%d]\n".formatted(i, i, i - 1, i - 1));
    }
    assertRefused("t.yaml", bomb.toString(), "too large");
  }

  @Test
  void batchNamesItsRowsByTheirHash() throws IOException {
    String batch =
        "agent: muster.batch\ninput:\n  rows: items.csv\n  key: [sku]\n  each: {agent: a}\n";
    assertRefused("t.yaml", batch, "line 3", "there is no file");

    Path rows = Files.writeString(folder.resolve("items.csv"), "sku\n1\n");
    TaskFile file = TaskFile.read(folder.resolve("t.yaml"));

    assertThat(file.uploads()).containsExactly(rows);
    assertThat(file.requests().getFirst().getInput())
        .contains("sha256:" + Hashes.sha256("sku\n1\n"), "items.csv");

    Files.writeString(rows, "sku\n1\n1\n");
    assertRefused("t.yaml", batch, "line 3", "items.csv: the duplicate key '1' in lines 2, 3");
  }

  private List<TaskRequest> read(String name, String text) throws IOException {
    return TaskFile.read(Files.writeString(folder.resolve(name), text, UTF_8)).requests();
  }

  private void assertRefused(String name, String text, String... parts) {
    assertThatThrownBy(() -> read(name, text))
        .isInstanceOfSatisfying(
            CliException.class, e -> assertThat(e.exitCode()).isEqualTo(Exit.BAD_INPUT))
        .hasMessageContainingAll(parts);
  }
}
