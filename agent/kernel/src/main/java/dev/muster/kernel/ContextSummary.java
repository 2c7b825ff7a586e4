package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What replaces the conversation at a compaction: the task's state, packed into a number of tokens.
 * A fact goes in whole or not at all; only the record of calls is shortened.
 *
 * @param leftOut the ids of what did not fit, as ranges
 */
record ContextSummary(String text, List<String> leftOut) {
  private static final Pattern WORD_BREAK = Pattern.compile("[^\\p{L}\\p{N}]+");
  static final int HEADINGS_TOKENS = 100;

  /**
   * The most that each store may take of the room that the pinned parts leave.
   *
   * @param resultTokens how much of one tool result the model sees at once
   */
  record Shares(Double facts, Double working, Double archive, Integer resultTokens) {

    Shares {
      facts = requireNonNullElse(facts, 0.25);
      working = requireNonNullElse(working, 0.25);
      archive = requireNonNullElse(archive, 0.15);
      resultTokens = requireNonNullElse(resultTokens, 3000);
      if (facts < 0 || working < 0 || archive < 0 || facts + working + archive > 0.9) {
        throw new IllegalArgumentException(
            "facts, working and archive are shares from 0 that add up to at most 0.9, so that there is room to go on");
      }
      if (resultTokens < 50 || resultTokens > 10_000) {
        throw new IllegalArgumentException("result_tokens is from 50 to 10000");
      }
    }

    double sum() {
      return facts + working + archive;
    }
  }

  private record Item(String id, String text, double worth) {
    int tokens() {
      return TokenEstimate.of(text) + 1;
    }
  }

  /** Fills at most {@code tokens}, split among the stores in proportion to their shares. */
  static ContextSummary of(TaskState state, Shares shares, int tokens) {
    double unit = Math.max(0, tokens - HEADINGS_TOKENS) / Math.max(shares.sum(), 0.01);
    List<Item> facts = facts(state);
    List<Item> keptFacts = densest(facts, (int) (unit * shares.facts()));

    List<Archive.Entry> entries = state.archive.entries();
    List<Item> working = latest(entries, (int) (unit * shares.working()), shares.resultTokens());
    List<Item> older = index(entries.subList(0, entries.size() - working.size()), state.findings);
    List<Item> keptOlder = densest(older, (int) (unit * shares.archive()));

    List<String> leftOut = new ArrayList<>(ranges(facts, keptFacts));
    leftOut.addAll(ranges(older, keptOlder));
    int missing = facts.size() - keptFacts.size() + older.size() - keptOlder.size();
    String text =
        PromptTexts.get("summary")
            + section(PromptTexts.get("summary_findings"), keptFacts)
            + section(PromptTexts.get("summary_calls"), keptOlder)
            + section(PromptTexts.get("summary_results"), working)
            + (missing == 0 ? "" : "\n\n" + PromptTexts.get("summary_left_out", missing));
    return new ContextSummary(text, leftOut);
  }

  private static List<Item> facts(TaskState state) {
    List<Item> items = new ArrayList<>();
    for (Fact fact : state.findings.all()) {
      boolean settledOrDisputed =
          fact.getVerdict() != Verdict.UNVERIFIED || !fact.getOpposes().isEmpty();
      items.add(
          new Item(
              fact.getId(),
              Findings.line(fact),
              Math.max(1, fact.getSources().size()) * (settledOrDisputed ? 2 : 1)));
    }
    // The model rewrites its notes to hold what matters most, so they outrank every finding.
    state.scratch.forEach(
        (name, lines) ->
            items.add(new Item(name, name + ": " + String.join("; ", lines), Double.MAX_VALUE)));
    return items;
  }

  private static List<Item> latest(List<Archive.Entry> entries, int tokens, int resultTokens) {
    List<Item> kept = new ArrayList<>();
    int left = tokens;
    for (Archive.Entry entry : entries.reversed()) {
      Item item =
          new Item(
              entry.label(),
              entry.call() + "\n" + entry.show(Math.min(resultTokens, tokens / 2)),
              1);
      left -= item.tokens();
      if (left < 0) {
        break;
      }
      kept.add(item);
    }
    return kept.reversed();
  }

  /** A line is worth more the rarer its words are among the others, and if a finding cites it. */
  private static List<Item> index(List<Archive.Entry> entries, Findings findings) {
    Set<String> cited =
        findings.all().stream()
            .flatMap(fact -> fact.getEvidence().stream())
            .collect(Collectors.toSet());
    List<List<String>> words =
        entries.stream()
            .map(entry -> WORD_BREAK.splitAsStream(entry.line()).distinct().toList())
            .toList();
    Map<String, Long> spread =
        words.stream()
            .flatMap(List::stream)
            .collect(Collectors.groupingBy(word -> word, Collectors.counting()));
    List<Item> items = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      Archive.Entry entry = entries.get(i);
      double novelty =
          words.get(i).stream().mapToDouble(word -> 1.0 / spread.getOrDefault(word, 1L)).sum();
      items.add(
          new Item(entry.label(), entry.line(), novelty * (cited.contains(entry.id()) ? 2 : 1)));
    }
    return items;
  }

  private static List<Item> densest(List<Item> items, int tokens) {
    Map<Item, Double> density =
        items.stream()
            .collect(Collectors.toMap(item -> item, item -> item.worth() / item.tokens()));
    Set<Item> kept = new HashSet<>();
    int left = tokens;
    for (Item item :
        items.stream()
            .sorted(Comparator.comparingDouble(item -> -density.getOrDefault(item, 0.0)))
            .toList()) {
      if (item.tokens() <= left) {
        left -= item.tokens();
        kept.add(item);
      }
    }
    return items.stream().filter(kept::contains).toList();
  }

  /** Ranges keep this list no longer than what was kept, so the journal stays linear. */
  private static List<String> ranges(List<Item> items, List<Item> kept) {
    Set<Item> shown = Set.copyOf(kept);
    List<String> ranges = new ArrayList<>();
    int first = 0;
    for (int i = 0; i <= items.size(); i++) {
      if (i == items.size() || shown.contains(items.get(i))) {
        if (first < i) {
          ranges.add(
              items.get(first).id() + (first == i - 1 ? "" : " to " + items.get(i - 1).id()));
        }
        first = i + 1;
      }
    }
    return ranges;
  }

  private static String section(String heading, List<Item> items) {
    return items.isEmpty()
        ? ""
        : items.stream().map(Item::text).collect(joining("\n", "\n\n" + heading + ":\n", ""));
  }
}
