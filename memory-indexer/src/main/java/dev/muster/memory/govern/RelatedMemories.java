package dev.muster.memory.govern;

import dev.muster.memory.store.UserRecords;
import dev.muster.memory.text.Relation;
import dev.muster.memory.text.Statement;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.Scope;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the active memories that another one bears on, from the master records alone. */
public final class RelatedMemories {
  /** An active memory, and how the one in question bears on it. */
  public record Peer(Memory memory, Relation relation) {}

  private static final int MOST_COMPARED = 24;

  // Reading a claim is most of the cost of a write, and an import meets the same peers many times.
  private static final Map<String, Statement> CLAIMS = new ConcurrentHashMap<>();
  private static final int MOST_CLAIMS_KEPT = 2_000;

  private RelatedMemories() {}

  /** Looks among the memories of the same kind in {@code scope}. */
  public static List<Peer> bearingOn(
      UserRecords userRecords, Memory memory, Scope scope, Instant now) {
    if (memory.getKind() == MemoryKind.EVENT) {
      return List.of();
    }
    Statement claim = claim(memory.getText());
    Map<String, Double> nearness = new LinkedHashMap<>();
    for (String key : claim.keys()) {
      List<String> ids = userRecords.filedUnder(label(scope, memory.getKind(), key));
      // A key that few memories share says more than one that many do.
      ids.reversed().forEach(id -> nearness.merge(id, 1.0 / ids.size(), Double::sum));
    }
    nearness.remove(memory.getId());
    return nearness.entrySet().stream()
        .sorted(Map.Entry.<String, Double>comparingByValue().reversed())
        .limit(MOST_COMPARED)
        .flatMap(near -> Stream.ofNullable(userRecords.memory(near.getKey())))
        .filter(other -> Scopes.isLive(other, now))
        .map(other -> new Peer(other, claim.against(claim(other.getText()))))
        .filter(peer -> peer.relation() != Relation.UNRELATED)
        .toList();
  }

  /** What a memory is filed under in its present state. */
  static Set<String> labels(Memory memory) {
    Set<String> labels = new LinkedHashSet<>();
    if (memory.getKind() == MemoryKind.EVENT || !MemoryEdit.isOpen(memory)) {
      return labels;
    }
    labels.add(twinLabel(memory));
    if (memory.getState() == MemoryState.ACTIVE) {
      for (String key : claim(memory.getText()).keys()) {
        labels.add(label(memory.getScope(), memory.getKind(), key));
      }
    }
    return labels;
  }

  /** The active memory or candidate with the same text, scope and kind. */
  static @Nullable Memory twin(UserRecords userRecords, Memory memory, Instant now) {
    return userRecords.filedUnder(twinLabel(memory)).reversed().stream()
        .flatMap(id -> Stream.ofNullable(userRecords.memory(id)))
        .filter(other -> !other.getId().equals(memory.getId()) && !Scopes.hasExpired(other, now))
        .findFirst()
        .orElse(null);
  }

  /** Marks a text that a person has turned down or had forgotten, in any scope. */
  static String banLabel(String text) {
    return "banned " + Statement.normalized(text);
  }

  private static Statement claim(String text) {
    if (CLAIMS.size() > MOST_CLAIMS_KEPT) {
      CLAIMS.clear();
    }
    return CLAIMS.computeIfAbsent(text, Statement::of);
  }

  private static String twinLabel(Memory memory) {
    return label(
        memory.getScope(), memory.getKind(), "text " + Statement.normalized(memory.getText()));
  }

  private static String label(Scope scope, MemoryKind kind, String key) {
    return String.join("\n", scope.getLevel().name(), scope.getName(), kind.name(), key);
  }
}
