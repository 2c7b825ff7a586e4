package dev.muster.models;

import dev.muster.config.ConfigNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/** Which models stand in for which. */
public final class Fallbacks {
  private final Models models;
  private final ConfigNode section;

  /** Checks every entry's fallbacks, used or not. */
  public Fallbacks(Models models, ConfigNode root) {
    this.models = models;
    this.section = root.get("models");
    section.entries().forEach(this::chainOf);
  }

  /** An entry, then each of its fallbacks followed by that one's own, all by name. */
  public SequencedMap<String, ModelConfig> chainOf(String name, ConfigNode askedAt) {
    SequencedMap<String, ModelConfig> chain = new LinkedHashMap<>();
    chain.put(name, models.find(name, askedAt));
    extend(chain, List.of(name));
    return chain;
  }

  private void extend(SequencedMap<String, ModelConfig> chain, List<String> path) {
    ConfigNode at = section.get(path.getLast()).get("fallback");
    for (String name : models.find(path.getLast(), at).fallback()) {
      List<String> longer = new ArrayList<>(path);
      longer.add(name);
      if (path.contains(name)) {
        throw at.error("the fallbacks form a cycle: " + String.join(" -> ", longer));
      }
      ModelConfig fallback = models.find(name, at);
      if (chain.putIfAbsent(name, fallback) == null) {
        requireAsAble(path.getFirst(), chain.firstEntry().getValue(), name, fallback, at);
        extend(chain, longer);
      }
    }
  }

  /** A fallback gets the prompt that was made for the first model. */
  private static void requireAsAble(
      String firstName, ModelConfig first, String name, ModelConfig fallback, ConfigNode at) {
    int prompt = first.contextTokens() - first.maxOutputTokens();
    int room =
        fallback.contextTokens() - Math.min(first.maxOutputTokens(), fallback.maxOutputTokens());
    if (room < prompt) {
      throw at.error(
          "the context of '%s' has room for %d tokens, but a prompt for '%s' may have %d; lower the context_tokens of '%s'"
              .formatted(name, room, firstName, prompt, firstName));
    }
    if (first.images() && !fallback.images()) {
      throw at.error(
          "a prompt for '%s' may hold pictures, so '%s' needs images: true too"
              .formatted(firstName, name));
    }
  }
}
