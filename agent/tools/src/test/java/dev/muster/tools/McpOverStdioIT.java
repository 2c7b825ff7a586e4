package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.api.ToolError;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class McpOverStdioIT {
  private static final String SERVER =
      """
      echo 'A banner.'
      reply() { echo "{\\"jsonrpc\\":\\"2.0\\",\\"id\\":${line##*:}" | sed "s/}$/,$1}/" | tr "'" '"'; }
      while read -r line; do
        echo "$line" >> received
        case $1$line in
          *notifications/*|*hang*) ;;
          stateless*initialize*) reply "'error':{'code':-32022,'message':'Too old.'}" ;;
          *initialize*) reply "'result':{'protocolVersion':'2024-11-05'}" ;;
          *tools/list*) reply "'result':{'tools':[{'name':'pid'}]}" ;;
          *garble*) reply "'result':{oops}" ;;
          *crash*) echo 'Out of luck.' >&2; exit 9 ;;
          *) reply "'result':{'structuredContent':{'pid':0,'pid':$$,'mean':NaN}}" ;;
        esac
      done""";

  @TempDir Path folder;

  @BeforeEach
  void writeServer() throws IOException {
    ToolBench.script(folder.resolve("server"), SERVER);
  }

  @Test
  void aServerThatDiesIsRestartedAndEndsWithTheWorker() throws Exception {
    long second;
    try (var bench = bench("handshake")) {
      long first = pid(bench);
      ToolError lost = error(bench.call("desk__pid", "{'crash':true}"));
      assertThat(lost.code()).isEqualTo(ToolError.OUTCOME_UNKNOWN);
      assertThat(lost.cause()).contains("Out of luck.");
      second = pid(bench);
      assertThat(second).isNotEqualTo(first);
    }
    await().until(() -> ProcessHandle.of(second).isEmpty());
  }

  @Test
  void anInterruptedCallIsCancelledAndTheServerGoesOn() throws Exception {
    try (var bench = bench("handshake")) {
      long before = pid(bench);
      var running = new FutureTask<>(() -> bench.call("desk__pid", "{'hang':true}"));
      Thread.startVirtualThread(running);
      await().until(() -> received().contains("hang"));
      running.cancel(true);
      await().until(() -> received().contains("notifications/cancelled"));
      assertThat(received()).containsPattern("hang.*\"id\":(\\d+)}\n.*\"requestId\":\\1}");
      assertThat(pid(bench)).isEqualTo(before);
    }
  }

  @Test
  void aServerThatRefusesTheHandshakeIsCalledWithoutOne() throws Exception {
    try (var bench = bench("stateless")) {
      assertThat(pid(bench)).isPositive();
      assertThat(received()).containsPattern("tools/call.*/protocolVersion\":\"2026-07-28");
    }
  }

  @Test
  void aReplyThatCannotBeReadIsNotWaitedFor() throws Exception {
    try (var bench = bench("handshake")) {
      assertThat(error(bench.call("desk__pid", "{'garble':true}")).cause())
          .contains("not valid JSON");
    }
  }

  @Test
  void aServerThatCannotStartSaysWhy() throws IOException {
    ToolBench.script(folder.resolve("server"), "echo 'No such folder.' >&2; exit 1");
    assertThatThrownBy(() -> bench("x"))
        .hasMessageContainingAll("mcp_servers.desk", "No such folder.");
  }

  @Test
  void aServerThatSaysNothingIsGivenUp() {
    String yaml = "mcp_servers: {desk: {command: [sleep, '600'], start_timeout: 100ms}}";
    assertThatThrownBy(() -> new ToolBench(folder, yaml))
        .hasMessageContaining("not answer in time");
  }

  private static long pid(ToolBench bench) throws Exception {
    return bench.call("desk__pid", "{}").output().required("pid").asLong();
  }

  private String received() throws IOException {
    return Files.readString(folder.resolve("received"));
  }

  private ToolBench bench(String mode) {
    return new ToolBench(folder, "mcp_servers: {desk: {command: [./server, %s]}}".formatted(mode));
  }
}
