package dev.muster.cli.bench;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Agent;
import dev.muster.api.Outcome;
import dev.muster.api.TaskContext;

/** Journals one step that does nothing, so that all that is measured is Muster's own cost. */
public final class OneStep implements Agent {
  @Override
  public Outcome run(TaskContext context) {
    return Outcome.succeeded("", context.step("step", step -> TextNode.valueOf("done")));
  }
}
