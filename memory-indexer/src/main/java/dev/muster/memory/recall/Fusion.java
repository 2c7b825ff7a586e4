package dev.muster.memory.recall;

import dev.muster.memory.search.Ranked;
import dev.muster.memory.search.Search;
import dev.muster.memory.text.Terms;
import dev.muster.schemas.memory.Fate;
import dev.muster.schemas.memory.TracedCandidate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Weighted reciprocal rank fusion. The scores of the two searches are never added or compared. */
final class Fusion {
  private static final int RANK_CONSTANT = 20;
  // A small embedding model is the weaker witness; at equal weight it drags the answer down.
  private static final double MEANING = 0.65;
  // To such a model one id or version number looks much like the next.
  private static final double MEANING_BESIDE_AN_ID = 0.3;

  private Fusion() {}

  static List<TracedCandidate> of(Search.Found found, String query) {
    Map<String, TracedCandidate> candidates = new LinkedHashMap<>();
    int rank = 0;
    for (Ranked hit : found.byWords()) {
      TracedCandidate candidate = candidates.computeIfAbsent(hit.id(), Fusion::candidate);
      candidate.setLexicalRank(++rank);
      // Ranks alone would hide the drop from those that match the query to those that share a word.
      candidate.setScore(vote(rank) * hit.score() / found.byWords().getFirst().score());
    }
    double weight = found.legible() * (Terms.holdsId(query) ? MEANING_BESIDE_AN_ID : MEANING);
    rank = 0;
    for (Ranked hit : found.byMeaning()) {
      TracedCandidate candidate = candidates.computeIfAbsent(hit.id(), Fusion::candidate);
      candidate.setSemanticRank(++rank);
      candidate.setScore(candidate.getScore() + weight * vote(rank));
    }
    return List.copyOf(candidates.values());
  }

  static TracedCandidate candidate(String id) {
    return new TracedCandidate(id, 0, null, null, 0.0, Fate.BELOW_CUT);
  }

  private static double vote(int rank) {
    return (RANK_CONSTANT + 1.0) / (RANK_CONSTANT + rank);
  }
}
