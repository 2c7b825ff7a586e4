package dev.muster.kernel;

import com.fasterxml.jackson.databind.node.BooleanNode;
import dev.muster.config.ConfigNode;
import dev.muster.runtime.memory.MemoryCalls;
import dev.muster.schemas.memory.ScopeLevel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a model agent uses memory.
 *
 * @param scope how far what it proposes as a lead should reach
 * @param top the most memories that a recall injects
 * @param tokens the most tokens that they may take
 * @param reflect whether its root tasks are reflected on
 */
record MemoryConfig(ScopeLevel scope, int top, int tokens, boolean reflect) {
  private static final int MOST_RECALLED = 100;

  private enum Reach {
    SESSION,
    RUN,
    PROJECT,
    AGENT,
    USER
  }

  /** Reads an agent's {@code memory} key: true, or a mapping of settings. Null is no memory. */
  static @Nullable MemoryConfig read(ConfigNode node) {
    if (!node.isPresent() || node.json().equals(BooleanNode.FALSE)) {
      return null;
    }
    if (!node.json().isBoolean()) {
      node.allowOnly(List.of("scope", "top", "tokens", "reflect"));
    }
    var config =
        new MemoryConfig(
            ScopeLevel.valueOf(node.get("scope").as(Reach.class, Reach.USER).name()),
            node.get("top").atLeast(1).orElse(MemoryCalls.DEFAULT_TOP),
            node.get("tokens").atLeast(1).orElse(MemoryCalls.DEFAULT_TOKENS),
            node.get("reflect").as(Boolean.class, false));
    if (config.top > MOST_RECALLED) {
      throw node.get("top").error("must be at most " + MOST_RECALLED);
    }
    if (config.reflect && config.scope == ScopeLevel.RUN) {
      throw node.get("reflect").error("has no effect with scope run, which ends before it");
    }
    return config;
  }
}
