package dev.muster.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.config.ConfigFile;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/** A configured catalogue in a folder, and direct calls to its tools. */
final class ToolBench implements AutoCloseable, ArtifactStore {
  final ToolCatalog catalog;
  private final Path folder;
  private final Map<String, byte[]> stored = new HashMap<>();

  ToolBench(Path folder, String yaml) {
    this(folder, yaml, Map.of());
  }

  ToolBench(Path folder, String yaml, Map<String, String> environment) {
    this.folder = folder;
    byte[] content = ("version: 1\n" + yaml).getBytes(UTF_8);
    this.catalog =
        ToolCatalog.open(ConfigFile.parse(content, folder.resolve("muster.yaml"), environment));
  }

  static void script(Path file, String body) throws IOException {
    Files.writeString(file, "#!/bin/sh\n" + body + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  static ToolError error(ToolResult result) {
    return Objects.requireNonNull(result.error(), result.summary());
  }

  Tool tool(String name) {
    return catalog.tools().stream()
        .filter(tool -> tool.spec().name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  ToolResult call(String tool, String arguments) throws Exception {
    return tool(tool).call(callOf(arguments));
  }

  /** A call whose JSON arguments are written with single quotes. */
  ToolCall callOf(String arguments) {
    TaskRequest request =
        TaskRequest.newBuilder().setTaskId("t1").setAgent("a").setGoal("g").build();
    return new Call(
        PlainJson.parse(arguments.replace('\'', '"')),
        UUID.randomUUID().toString(),
        request,
        1,
        folder,
        this);
  }

  @Override
  public String put(byte[] content) {
    String reference = "sha256:" + Hashes.sha256(content);
    stored.put(reference, content);
    return reference;
  }

  @Override
  public byte[] get(String reference) {
    return Objects.requireNonNull(stored.get(reference));
  }

  @Override
  public void close() {
    catalog.close();
  }

  private record Call(
      JsonNode arguments,
      String idempotencyKey,
      TaskRequest request,
      int attempt,
      Path workspace,
      ArtifactStore artifacts)
      implements ToolCall {}
}
