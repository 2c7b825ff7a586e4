package dev.muster.tools;

import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.nio.file.FileSystemException;

/** A built-in tool that works in the workspace. A file that cannot be used is an error result. */
record FileTool(ToolSpec spec, ProjectFiles project, Action action) implements Tool {

  interface Action {
    ToolResult run(WorkspacePaths workspace, ToolCall call) throws ToolRefusal, IOException;
  }

  @Override
  public ToolResult call(ToolCall call) throws IOException {
    return guard(action, call);
  }

  @Override
  public ToolResult undo(ToolCall call, ToolResult result) throws IOException {
    return guard(
        (workspace, unused) -> FileChanges.undo(workspace, call, result.undoState()), call);
  }

  private ToolResult guard(Action action, ToolCall call) throws IOException {
    try {
      return action.run(new WorkspacePaths(call.workspace(), project), call);
    } catch (ToolRefusal e) {
      return e.result();
    } catch (FileSystemException e) {
      String why = e.getReason() == null ? e.getClass().getSimpleName() : e.getReason();
      return ToolResult.failure(ErrorClass.SEMANTIC, "file_error", e.getFile() + ": " + why);
    }
  }
}
