package dev.muster.worker.kind.kernel.check;

import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;

/** Passes if every file that changed matches one of some patterns. */
public final class ChangesCheck implements Tool {
  private final String name;
  private final List<String> globs;
  private final List<PathMatcher> allowed;

  public ChangesCheck(String name, List<String> globs) {
    this.name = name;
    this.globs = globs;
    this.allowed =
        globs.stream()
            .map(glob -> FileSystems.getDefault().getPathMatcher("glob:" + glob))
            .toList();
  }

  @Override
  public ToolSpec spec() {
    return CheckResults.spec(name).build();
  }

  @Override
  public ToolResult call(ToolCall call) throws IOException {
    List<String> changed = Snapshot.changes(call);
    List<String> stray =
        changed.stream()
            .filter(path -> allowed.stream().noneMatch(glob -> glob.matches(Path.of(path))))
            .toList();
    return stray.isEmpty()
        ? ToolResult.of(
            changed.size() + " files changed, all within " + globs,
            PlainJson.mapper().valueToTree(changed))
        : CheckResults.failed(stray.size() + " files changed outside " + globs)
            .withOutput(PlainJson.mapper().valueToTree(stray));
  }
}
