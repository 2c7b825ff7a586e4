package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.ToolResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProjectFilesTest {
  private static final String PROJECT =
      """
      plugins: [agents.jar]
      kafka: {properties_file: client.properties}
      worker: {writable: ["*.md", "*.sh"]}
      tools:
        pay: {description: Pays., command: [./pay.sh], status_check: [sh, status.py], undo: [sh, undo.py]}
        run_command: {programs: [./build.sh]}
      agents:
        a:
          checks:
            - command: [python3, check.py, --config=lint.ini, site, report.md, answer.txt]
            - command: [sh, -c, "sh 'inner.py' >> runs.log"]
            - {command: [lint], env: {PATH: "bin:/usr/bin"}}
      """;

  @TempDir Path folder;

  @BeforeEach
  void layOut() throws IOException {
    for (String name :
        ("muster.yaml agents.jar client.properties pay.sh status.py undo.py build.sh check.py"
                + " lint.ini inner.py bin/lint site/index.html report.md runs.log .git/config")
            .split(" ", -1)) {
      Files.createDirectories(folder.resolve(name).getParent());
      ToolBench.script(folder.resolve(name), "original");
    }
    Files.createSymbolicLink(folder.resolve("link"), Path.of("check.py"));
    Files.createSymbolicLink(folder.resolve("site/up"), Path.of(".."));
    Files.createLink(folder.resolve("twin"), folder.resolve("check.py"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "muster.yaml",
        "agents.jar",
        "client.properties",
        "pay.sh",
        "status.py",
        "undo.py",
        "build.sh",
        "check.py",
        "lint.ini",
        "inner.py",
        "bin/lint",
        "link",
        "twin",
        "site/up/check.py",
        "site/../check.py",
        ".git/config"
      })
  void noFileToolChangesWhatTheProjectNames(String path) throws Exception {
    var bench = new ToolBench(folder, PROJECT);
    for (String tool : List.of("write_file", "edit_file")) {
      assertThat(error(change(bench, tool, path)).code()).isEqualTo("protected_file");
    }
    assertThat(folder.resolve(path)).content().contains("original");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"site/index.html", "site/new.html", "report.md", "answer.txt", "runs.log"})
  void theWorkItselfStaysWritable(String path) throws Exception {
    change(new ToolBench(folder, PROJECT), "write_file", path);
    assertThat(folder.resolve(path)).hasContent("changed");
  }

  @Test
  void aFileThatAnAgentCreatedIsStillWorkAfterARestart() throws Exception {
    change(new ToolBench(folder, PROJECT), "write_file", "answer.txt");
    assertThat(change(new ToolBench(folder, PROJECT), "write_file", "answer.txt").error()).isNull();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pytest, tests | tests/test_sum.py             | true
          pytest        | conftest.py                   | true
          ./run.sh      | pkg/sum_test.go               | true
          npm, run, ci  | package.json                  | true
          npm, run, ci  | src/sum.test.ts               | true
          make, all     | Makefile                      | true
          pytest, tests | sum.py                        | false
          pytest, tests | tests/test_draft.py           | false
          pytest, tests | node_modules/a/a.test.js      | false
          ./pay.sh      | tests/test_sum.py             | false
          """)
  void theTestsThatACheckRunsAreProtectedToo(String command, String path, boolean isProtected)
      throws Exception {
    Files.createDirectories(folder.resolve(path).getParent());
    Files.writeString(folder.resolve(path), "original");
    ToolBench.script(folder.resolve("run.sh"), "go test ./...");
    String project =
        "worker: {writable: ['**_draft.py']}\nagents: {a: {checks: [{command: [%s]}]}}";

    change(new ToolBench(folder, project.formatted(command)), "write_file", path);

    assertThat(folder.resolve(path)).hasContent(isProtected ? "original" : "changed");
  }

  @Test
  void aTestThatAnAgentWroteIsStillWorkAfterARestart() throws Exception {
    String project = "agents: {a: {checks: [{command: [pytest]}]}}";
    change(new ToolBench(folder, project), "write_file", "test_new.py");

    assertThat(change(new ToolBench(folder, project), "write_file", "test_new.py").error())
        .isNull();
  }

  @Test
  void settingsCannotBeReadButACheckCan() throws Exception {
    var bench = new ToolBench(folder, PROJECT);
    ToolResult read =
        bench.call("read_file", "{'paths':['muster.yaml','client.properties','check.py']}");
    assertThat(read.output().path("files").fieldNames()).toIterable().containsExactly("check.py");
    assertThat(bench.call("search_files", "{'text':'original'}").output().toString())
        .contains("check.py")
        .doesNotContain("muster.yaml", "client.properties");
  }

  private static ToolResult change(ToolBench bench, String tool, String path) throws Exception {
    return bench.call(
        tool,
        "{'path':'%s','content':'changed','old_text':'original','new_text':'changed'}"
            .formatted(path));
  }
}
