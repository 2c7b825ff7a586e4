package com.example;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Agent;
import dev.muster.api.Outcome;
import dev.muster.api.TaskContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;

/** Gives the SHA-256 of a file in the worker's workspace. */
public final class Checksum implements Agent {
  @Override
  public Outcome run(TaskContext task) {
    String name = task.input().path("file").asText();
    JsonNode hash = task.step("hash", step -> TextNode.valueOf(sha256(task.workspace(), name)));
    return Outcome.succeeded(hash.asText() + "  " + name, hash);
  }

  private static String sha256(Path workspace, String name) throws Exception {
    Path file = workspace.resolve(name).toRealPath();
    if (!file.startsWith(workspace.toRealPath())) {
      throw new IllegalArgumentException(name + " is outside the workspace");
    }
    byte[] digest = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file));
    return HexFormat.of().formatHex(digest);
  }
}
