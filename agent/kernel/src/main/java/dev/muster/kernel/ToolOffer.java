package dev.muster.kernel;

import dev.muster.api.Prompt;
import java.util.List;

/** Chooses which tools a model is told about, since each of them is paid for in every call. */
record ToolOffer(Setup setup, TaskState state, List<Prompt.Function> all) {
  private static final Prompt.Function SHORT_REPORT = OwnTool.function("report", "short");

  List<Prompt.Function> now() {
    if (setup.keepsFindings()) {
      return all;
    }
    return all.stream()
        .filter(this::isNeeded)
        .map(tool -> tool.name().equals(SHORT_REPORT.name()) ? SHORT_REPORT : tool)
        .toList();
  }

  private boolean isNeeded(Prompt.Function tool) {
    return switch (tool.name()) {
      case "note" -> false;
      case "read_evidence" -> state.archive.hidesText() || setup.ledger() || setup.memory() != null;
      case "report" -> !state.answersOnly && !setup.marksShortfall();
      default -> true;
    };
  }
}
