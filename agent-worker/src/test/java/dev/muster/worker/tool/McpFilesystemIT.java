package dev.muster.worker.tool;

import static dev.muster.worker.tool.ToolBench.error;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.api.Effect;
import dev.muster.worker.process.Finished;
import dev.muster.worker.process.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** Runs against the protocol's own filesystem server, from npm. */
class McpFilesystemIT {
  private static final String VERSION = "2026.8.31";
  private static final Path INSTALLED = Path.of("target", "mcp-" + VERSION).toAbsolutePath();
  private static final Path SERVER = INSTALLED.resolve("node_modules/.bin/mcp-server-filesystem");

  @TempDir Path folder;

  @BeforeAll
  static void install() throws Exception {
    List<String> command =
        List.of(
            "npm",
            "install",
            "--prefix",
            ".",
            "--no-audit",
            "--no-fund",
            "--no-update-notifier",
            "--ignore-scripts",
            "@modelcontextprotocol/server-filesystem@" + VERSION);
    var npm = new Program(command, Files.createDirectories(INSTALLED), System.getenv());
    if (npm.problem().isPresent()) {
      LoggerFactory.getLogger(McpFilesystemIT.class)
          .warn("Skipping the MCP filesystem server: npm is not installed");
    }
    assumeTrue(npm.problem().isEmpty(), "npm is not installed");
    if (!Files.exists(SERVER)) {
      Finished finished = npm.run(new byte[0], Duration.ofMinutes(5), 0);
      assertThat(finished.exitCode()).as(finished.stderr()).isZero();
    }
  }

  @Test
  void theServersToolsWorkAndItIsRestartedAndEndedWithTheWorker() throws Exception {
    Path data = Files.createDirectory(folder.resolve("data"));
    String yaml =
        "mcp_servers: {files: {command: ['%s', '%s'], tools: {read_text_file: {effect: none}}}}";
    String read = "{'path':'%s'}".formatted(data.resolve("a.txt"));
    try (var bench = new ToolBench(folder, yaml.formatted(SERVER, data))) {
      assertThat(bench.tool("files__read_text_file").spec().effect()).isEqualTo(Effect.NONE);
      assertThat(bench.tool("files__write_file").spec().approval()).isTrue();
      assertThat(error(bench.call("files__read_text_file", read)).code()).isEqualTo("tool_error");

      bench.call(
          "files__write_file", "{'path':'%s','content':'héllo'}".formatted(data.resolve("a.txt")));
      assertThat(data.resolve("a.txt")).content(UTF_8).isEqualTo("héllo");
      assertThat(bench.call("files__read_text_file", read).output().toString()).contains("héllo");

      assertThat(serversOn(data)).hasSize(1).allMatch(ProcessHandle::destroyForcibly);
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> bench.call("files__read_text_file", read).succeeded());
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> serversOn(data).isEmpty());
  }

  @Test
  void aServerThatCannotStartSaysWhy() {
    String yaml = "mcp_servers: {files: {command: ['%s', ./absent]}}".formatted(SERVER);
    assertThatThrownBy(() -> new ToolBench(folder, yaml))
        .hasMessageContainingAll("mcp_servers.files", "absent");
  }

  private static List<ProcessHandle> serversOn(Path data) {
    return ProcessHandle.current()
        .descendants()
        .filter(process -> process.info().commandLine().orElse("").contains(data.toString()))
        .toList();
  }
}
