package dev.muster.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.config.ConfigNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** The tools that write and edit files in the workspace. */
final class FileWrites {
  private FileWrites() {}

  static Tool write(String name, ConfigNode node, ProjectFiles project) {
    var input =
        new Arguments()
            .required("path", "string", "The file, relative to the workspace.")
            .required("content", "string", "The file's whole new text.");
    return tool(
        name,
        node,
        project,
        "Use to create a file, or to replace all of one.",
        input,
        (workspace, call) ->
            FileChanges.change(
                workspace,
                workspace.resolve(call.arguments().path("path").asText()),
                call,
                before -> call.arguments().path("content").asText()));
  }

  static Tool edit(String name, ConfigNode node, ProjectFiles project) {
    var input =
        new Arguments()
            .required("path", "string", "The file, relative to the workspace.")
            .required("old_text", "string", "Text that the file holds exactly once.")
            .required("new_text", "string", "What replaces it.");
    return tool(
        name,
        node,
        project,
        "Use to replace one passage of a file.",
        input,
        (workspace, call) ->
            FileChanges.change(
                workspace,
                workspace.existing(call.arguments().path("path").asText()),
                call,
                before -> replace(decode(before), call.arguments())));
  }

  private static Tool tool(
      String name,
      ConfigNode node,
      ProjectFiles project,
      String description,
      Arguments input,
      FileTool.Action action) {
    return new FileTool(
        ToolSettings.read(node)
            .declare(
                name,
                description,
                spec ->
                    spec.input(input.schema())
                        .effect(Effect.LOCAL)
                        .idempotent(true)
                        .undoable(true)),
        project,
        action);
  }

  /** Lenient decoding would damage the rest of a file in another encoding. */
  private static String decode(byte[] content) throws ToolRefusal {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(content)).toString();
    } catch (CharacterCodingException e) {
      throw new ToolRefusal("not_text", "The file is not UTF-8 text");
    }
  }

  private static String replace(String text, JsonNode arguments) throws ToolRefusal {
    return TextEdit.replace(
        text, arguments.path("old_text").asText(), arguments.path("new_text").asText());
  }
}
