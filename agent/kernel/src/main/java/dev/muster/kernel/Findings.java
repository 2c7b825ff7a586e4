package dev.muster.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What the task claims to know. A claim is kept once, and only a check changes its verdict. */
final class Findings {
  private static final int RAW_TOKENS = 200;
  private static final String SUBJECT = "subject";
  private static final String VALUE = "value";

  private final Archive archive;
  private final boolean excerpts;
  private final Map<String, Fact> byId = new LinkedHashMap<>();
  private final Map<String, String> idsByClaim = new HashMap<>();
  private final Set<String> ofChecks = new HashSet<>();
  private int version;

  /**
   * With {@code excerpts}, a fact shows the passage that supports it, and else a result's start.
   */
  Findings(Archive archive, boolean excerpts) {
    this.archive = archive;
    this.excerpts = excerpts;
  }

  /** Takes a fact in the model's words. */
  Fact state(JsonNode stated) {
    List<String> evidence = new ArrayList<>();
    List<String> sources = new ArrayList<>();
    List<String> readable = new ArrayList<>();
    String raw = null;
    for (String cited : Json.strings(stated.path("evidence"))) {
      Fact earlier = byId.get(cited);
      if (earlier != null) {
        evidence.addAll(earlier.getEvidence());
        sources.addAll(earlier.getSources());
        raw = raw == null ? earlier.getRaw() : raw;
      } else {
        Archive.Entry entry = archive.get(cited);
        evidence.add(entry.id());
        sources.add(
            requireNonNullElse(entry.source(), entry.sensitive() ? entry.id() : entry.call()));
        raw = raw == null ? raw(entry) : raw;
        if (excerpts && !entry.sensitive()) {
          archive.knownText(entry).forEach(readable::add);
        }
      }
    }
    if (evidence.isEmpty()) {
      throw new CallRefusal("A fact needs evidence. Without any it is a hypothesis.");
    }
    String claim = stated.path("claim").asText();
    raw = readable.isEmpty() ? raw : Excerpt.supporting(claim, readable, RAW_TOKENS);
    List<Fact> opposed = Json.strings(stated.path("opposes")).stream().map(this::get).toList();
    Map<String, String> scope = new TreeMap<>();
    stated.path("scope").forEachEntry((key, value) -> scope.put(key, Json.show(value)));
    Fact fact =
        keep(Fact.newBuilder().setClaim(claim).setScope(scope).setRaw(raw), evidence, sources);
    opposed.forEach(other -> oppose(fact, other));
    return fact;
  }

  /** The full ids of what the model cites: results, or the results behind findings. */
  List<String> evidenceFor(List<String> cited) {
    return cited.stream()
        .flatMap(
            id ->
                find(id)
                    .map(Fact::getEvidence)
                    .orElseGet(() -> List.of(archive.get(id).id()))
                    .stream())
        .distinct()
        .toList();
  }

  /** Takes over the facts of a child's report, with the verdicts of its checks. */
  List<Fact> adopt(List<Fact> theirs) {
    Map<String, Fact> ours = new LinkedHashMap<>();
    for (Fact fact : theirs) {
      Fact kept = keep(Fact.newBuilder(fact), List.of(fact.getId()), fact.getSources());
      if (fact.getVerdict() == Verdict.CONTRADICTED || kept.getVerdict() == Verdict.UNVERIFIED) {
        judge(kept, fact.getVerdict());
      }
      ours.put(ownId(fact.getId()), kept);
    }
    for (Fact fact : theirs) {
      fact.getOpposes().stream()
          .map(Findings::ownId)
          .filter(ours::containsKey)
          .forEach(
              id ->
                  oppose(
                      requireNonNull(ours.get(ownId(fact.getId()))), requireNonNull(ours.get(id))));
    }
    return List.copyOf(ours.values());
  }

  private static String ownId(String id) {
    return id.substring(id.lastIndexOf('#') + 1);
  }

  /** Records what a check made of its own assertion. */
  Fact checked(String assertion, Verdict verdict, Archive.Entry result) {
    Fact fact =
        keep(Fact.newBuilder().setClaim(assertion).setScope(Map.of()), List.of(), List.of());
    fact.setEvidence(List.of(result.id()));
    fact.setRaw(raw(result));
    ofChecks.add(fact.getId());
    judge(fact, verdict);
    return fact;
  }

  /** A passed check has named this fact as one that it confirmed. */
  void confirm(Fact fact, Archive.Entry check) {
    fact.setEvidence(union(fact.getEvidence(), List.of(check.id())));
    judge(fact, Verdict.VERIFIED);
  }

  void judge(Fact fact, Verdict verdict) {
    if (fact.getVerdict() != verdict) {
      fact.setVerdict(verdict);
      version++;
    }
  }

  private Fact keep(Fact.Builder draft, List<String> evidence, List<String> sources) {
    String key =
        draft.getClaim().strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " ")
            + new TreeMap<>(draft.getScope());
    Fact fact = byId.get(idsByClaim.get(key));
    if (fact == null) {
      fact =
          draft
              .setId("f" + (byId.size() + 1))
              .setEvidence(List.of())
              .setSources(List.of())
              .setOpposes(List.of())
              .build();
      flagOtherValues(fact);
      idsByClaim.put(key, fact.getId());
      byId.put(fact.getId(), fact);
      version++;
    }
    fact.setEvidence(union(fact.getEvidence(), evidence));
    fact.setSources(union(fact.getSources(), sources));
    return fact;
  }

  private void flagOtherValues(Fact fact) {
    String subject = fact.getScope().get(SUBJECT);
    String value = fact.getScope().get(VALUE);
    if (subject == null || value == null) {
      return;
    }
    for (Fact other : byId.values()) {
      if (subject.equalsIgnoreCase(other.getScope().get(SUBJECT))
          && !value.equalsIgnoreCase(other.getScope().getOrDefault(VALUE, value))) {
        oppose(fact, other);
      }
    }
  }

  private static void oppose(Fact one, Fact other) {
    if (!one.getId().equals(other.getId())) {
      one.setOpposes(union(one.getOpposes(), List.of(other.getId())));
      other.setOpposes(union(other.getOpposes(), List.of(one.getId())));
    }
  }

  private static List<String> union(List<String> some, List<String> more) {
    return Stream.concat(some.stream(), more.stream()).distinct().toList();
  }

  private static String raw(Archive.Entry entry) {
    return entry.sensitive()
        ? "sensitive, kept in " + entry.reference()
        : TokenEstimate.shorten(entry.text(), RAW_TOKENS);
  }

  Optional<Fact> find(String id) {
    return Optional.ofNullable(byId.get(id));
  }

  Fact get(String id) {
    return find(id)
        .orElseThrow(() -> new CallRefusal("There is no finding " + Spelling.quote(id) + "."));
  }

  List<Fact> all() {
    return List.copyOf(byId.values());
  }

  /** The findings that are results of the work: no check's own, and none that a check refuted. */
  List<Fact> usable() {
    return byId.values().stream()
        .filter(
            fact -> !ofChecks.contains(fact.getId()) && fact.getVerdict() != Verdict.CONTRADICTED)
        .toList();
  }

  /** Rises with each new finding or verdict. */
  int version() {
    return version;
  }

  static String line(Fact fact) {
    return fact.getId()
        + " ("
        + fact.getVerdict().name().toLowerCase(Locale.ROOT)
        + "): "
        + fact.getClaim()
        + (fact.getScope().isEmpty() ? "" : " " + new TreeMap<>(fact.getScope()))
        + (fact.getSources().size() > 1 ? " [" + fact.getSources().size() + " sources]" : "")
        + (fact.getOpposes().isEmpty()
            ? ""
            : " [opposed by " + String.join(", ", fact.getOpposes()) + "]");
  }
}
