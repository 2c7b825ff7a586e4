package dev.muster.kernel.check;

import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.config.FilePatterns;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Passes if every file that changed matches one of some patterns. */
public record ChangesCheck(String name, FilePatterns globs) implements Tool {
  @Override
  public ToolSpec spec() {
    return CheckResults.spec(name).build();
  }

  @Override
  public ToolResult call(ToolCall call) throws IOException {
    List<String> changed = TaskChanges.of(call).paths();
    List<String> stray = changed.stream().filter(path -> !globs.cover(Path.of(path))).toList();
    return stray.isEmpty()
        ? ToolResult.of(
            changed.size() + " files changed, all within " + globs,
            PlainJson.mapper().valueToTree(changed))
        : CheckResults.failed(stray.size() + " files changed outside " + globs)
            .withOutput(PlainJson.mapper().valueToTree(stray));
  }
}
