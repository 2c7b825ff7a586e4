package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileToolsTest {
  @TempDir Path top;
  private Path workspace;
  private ToolBench bench;

  @BeforeEach
  void layOut() throws IOException {
    workspace = Files.createDirectory(top.resolve("work"));
    Path outside = Files.createDirectory(top.resolve("work-other"));
    Files.writeString(outside.resolve("private.txt"), "needle outside");
    Files.writeString(workspace.resolve("notes.txt"), "one\nNeedle two\nthree\n");
    Files.createSymbolicLink(workspace.resolve("folder-link"), outside);
    Files.createSymbolicLink(workspace.resolve("file-link"), outside.resolve("private.txt"));
    Files.createSymbolicLink(workspace.resolve("dangling"), outside.resolve("new.txt"));
    Files.createSymbolicLink(workspace.resolve("inner-link"), workspace.resolve("notes.txt"));
    bench = new ToolBench(workspace, "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "../work-other/private.txt",
        "file-link",
        "folder-link/private.txt",
        "folder-link/new/a.txt",
        "dangling",
        "none/../../work-other/private.txt",
        ".muster/changes"
      })
  void noToolLeavesTheWorkspace(String path) throws Exception {
    String arguments =
        "{'path':'%s','content':'x','text':'needle','old_text':'needle','new_text':'x'}"
            .formatted(path);
    for (String tool :
        List.of("read_file", "list_files", "search_files", "write_file", "edit_file")) {
      assertThat(error(bench.call(tool, arguments)).code()).as(tool).isEqualTo("outside_workspace");
    }
    assertThat(top.resolve("work-other").toFile().list()).containsExactly("private.txt");
    assertThat(top.resolve("work-other/private.txt")).hasContent("needle outside");
  }

  @Test
  void walksFollowNoLink() throws Exception {
    assertThat(bench.call("search_files", "{'text':'needle'}").output())
        .map(JsonNode::asText)
        .containsExactly("notes.txt:2: Needle two");
    assertThat(bench.call("list_files", "{}").output().toString())
        .contains("folder-link (link)")
        .doesNotContain("private");
  }

  @Test
  void aLinkWithinTheWorkspaceIsRead() throws Exception {
    assertThat(bench.call("read_file", "{'path':'inner-link'}").source())
        .isEqualTo("file:notes.txt");
  }

  @Test
  void aPartOfAFileSaysWhatIsLeft() throws Exception {
    ToolResult part = bench.call("read_file", "{'path':'notes.txt','lines':2}");
    assertThat(part.summary()).isEqualTo("notes.txt: lines 1 to 2 of 3");
    assertThat(part.output().asText()).isEqualTo("one\nNeedle two");
    assertThat(part.hint()).contains("from_line 3");
  }

  @Test
  void aMisspelledPathGetsACandidate() throws Exception {
    assertThat(error(bench.call("read_file", "{'path':'note.txt'}")).candidates())
        .containsExactly("notes.txt");
  }

  @Test
  void aListOfPathsSucceedsInPart() throws Exception {
    ToolResult result = bench.call("read_file", "{'paths':['notes.txt','gone.txt']}");
    assertThat(result.succeeded()).isTrue();
    assertThat(result.output().path("files").fieldNames())
        .toIterable()
        .containsExactly("notes.txt");
    assertThat(result.output().path("failed").fieldNames())
        .toIterable()
        .containsExactly("gone.txt");
  }

  @Test
  void aCappedSearchGivesTheTrueCount() throws Exception {
    Files.writeString(workspace.resolve("big.log"), "ERROR 7\n".repeat(300));
    ToolResult result = bench.call("search_files", "{'text':'error [0-9]','regex':true}");
    assertThat(result.summary()).contains("300 matching lines", "first 200");
    assertThat(result.output()).hasSize(200);
  }

  @Test
  void aRepeatedEditIsMadeOnceAndUndoneWhole() throws Exception {
    Path script = workspace.resolve("run.sh");
    ToolBench.script(script, "echo a");
    Tool edit = bench.tool("edit_file");
    ToolCall call = bench.callOf("{'path':'run.sh','old_text':'echo a','new_text':'echo a b'}");
    edit.call(call);
    ToolResult repeated = edit.call(call);
    assertThat(script).hasContent("#!/bin/sh\necho a b").isExecutable();
    assertThat(edit.undo(call, repeated).succeeded()).isTrue();
    assertThat(script).hasContent("#!/bin/sh\necho a");
  }

  @Test
  void undoRemovesACreatedFile() throws Exception {
    Tool write = bench.tool("write_file");
    ToolCall call = bench.callOf("{'path':'new/a.txt','content':'x'}");
    ToolResult result = write.call(call);
    assertThat(workspace.resolve("new/a.txt")).hasContent("x");
    write.undo(call, result);
    assertThat(workspace.resolve("new/a.txt")).doesNotExist();
  }

  @Test
  void undoKeepsALaterChange() throws Exception {
    Tool write = bench.tool("write_file");
    ToolCall call = bench.callOf("{'path':'notes.txt','content':'x'}");
    ToolResult result = write.call(call);
    Files.writeString(workspace.resolve("notes.txt"), "by hand");
    assertThat(error(write.undo(call, result)).code()).isEqualTo("changed_since");
    assertThat(workspace.resolve("notes.txt")).hasContent("by hand");
  }

  @Test
  void anEditNeedsExactlyOneMatch() throws Exception {
    String edit = "{'path':'notes.txt','old_text':'%s','new_text':'x'}";
    assertThat(error(bench.call("edit_file", edit.formatted("e"))).code())
        .isEqualTo("several_matches");
    assertThat(error(bench.call("edit_file", edit.formatted("four"))).code()).isEqualTo("no_match");
  }

  @Test
  void anEditKeepsWindowsLineEnds() throws Exception {
    Files.writeString(workspace.resolve("w.txt"), "a\r\nb\r\nc\r\n");
    bench.call("edit_file", "{'path':'w.txt','old_text':'a\\nb','new_text':'x\\ny'}");
    assertThat(Files.readString(workspace.resolve("w.txt"))).isEqualTo("x\r\ny\r\nc\r\n");
  }

  @ParameterizedTest
  @CsvSource({
    "89504e470d0a1a0a0000, image/png",
    "ffd8ffe00010, image/jpeg",
    "4749463839610100, image/gif",
    "524946460a000000574542505650, image/webp"
  })
  void aPictureIsGivenAsOneWhateverItsName(String hex, String mediaType) throws Exception {
    byte[] content = HexFormat.of().parseHex(hex);
    Files.write(workspace.resolve("scan.dat"), content);
    for (String arguments : List.of("{'path':'scan.dat'}", "{'paths':['notes.txt','scan.dat']}")) {
      assertThat(bench.call("read_file", arguments).images())
          .containsExactly(new ToolResult.Image(mediaType, bench.put(content)));
    }
    Files.write(workspace.resolve("scan.dat"), Arrays.copyOf(content, 6 << 20));
    assertThat(error(bench.call("read_file", "{'path':'scan.dat'}")).code()).isEqualTo("too_large");
  }

  @Test
  void aSearchRefusesAnExpressionThatWouldFillTheHeap() throws Exception {
    ToolResult result = bench.call("search_files", "{'text':'((a{999}){999}){999}','regex':true}");
    assertThat(error(result).code()).isEqualTo("invalid_regex");
  }

  @Test
  void aCommandNeedsApprovalUnlessItsEffectIsNarrowed() throws Exception {
    assertThat(bench.tool("run_command").spec().approval()).isTrue();
    var narrowed =
        new ToolBench(workspace, "tools: {run_command: {programs: [grep], effect: local}}");
    assertThat(narrowed.tool("run_command").spec().approval()).isFalse();
    assertThat(error(narrowed.call("run_command", "{'command':['ls']}")).candidates())
        .containsExactly("grep");
    ToolResult result = narrowed.call("run_command", "{'command':['grep','$HOME; x','notes.txt']}");
    assertThat(result.output().path("exit_status").asInt()).isEqualTo(1);
  }
}
