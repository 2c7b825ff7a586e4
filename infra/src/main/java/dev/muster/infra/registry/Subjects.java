package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.registry.SchemaSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The registry's contents and rules. A change is stored before it can be seen. Not thread-safe. */
final class Subjects {
  /** Stands for every subject that has no compatibility level of its own. */
  static final String GLOBAL = "";

  /** Makes a change durable, or throws. */
  interface Store {
    void save(Version version);

    void save(String subject, Compatibility level);
  }

  private final Map<String, List<Version>> versions = new TreeMap<>();
  private final Map<String, Compatibility> levels = new HashMap<>();
  private final Map<String, Integer> latestIds = new HashMap<>();
  private final Store store;
  private int lastId;

  Subjects(Store store) {
    this.store = store;
    levels.put(GLOBAL, Compatibility.BACKWARD);
  }

  void restore(Version version) {
    List<Version> known = versions.computeIfAbsent(version.subject(), subject -> new ArrayList<>());
    // A write that timed out may have been stored; its retry has the same number and replaces it.
    known.removeIf(each -> each.number() == version.number());
    known.add(version);
    lastId = Math.max(lastId, version.id());
  }

  void restore(String subject, Compatibility level) {
    levels.put(subject, level);
  }

  Version register(String subject, Definition schema) {
    List<Version> earlier = versions.getOrDefault(subject, List.of());
    Optional<Version> known = holding(earlier.stream(), schema);
    if (known.isPresent()) {
      return known.get();
    }
    List<String> problems = problems(subject, schema);
    if (!problems.isEmpty()) {
      throw new RegistryRefusal(
          RegistryRefusal.INCOMPATIBLE,
          "The schema is not %s compatible with subject '%s'. %s"
              .formatted(effectiveLevel(subject), subject, String.join(" ", problems)));
    }
    // The id is spent even if the write fails, because a failed write may still have been stored.
    int id = holding(all(), schema).map(Version::id).orElseGet(() -> ++lastId);
    var version = new Version(subject, earlier.size() + 1, id, schema);
    store.save(version);
    restore(version);
    return version;
  }

  List<String> problems(String subject, Definition schema) {
    return effectiveLevel(subject).problems(schema, versions.getOrDefault(subject, List.of()));
  }

  Version lookUp(String subject, Definition schema) {
    return holding(versions(subject).stream(), schema)
        .orElseThrow(
            () ->
                new RegistryRefusal(
                    RegistryRefusal.NO_SCHEMA, "Subject '" + subject + "' lacks this schema."));
  }

  Version find(String what, Predicate<Version> wanted) {
    return all()
        .filter(wanted)
        .findFirst()
        .orElseThrow(
            () ->
                new RegistryRefusal(
                    RegistryRefusal.NO_SCHEMA,
                    "The registry does not know a schema with " + what + "."));
  }

  List<String> names() {
    return List.copyOf(versions.keySet());
  }

  List<Version> versions(String subject) {
    List<Version> known = versions.get(subject);
    if (known == null) {
      throw new RegistryRefusal(
          RegistryRefusal.NO_SUBJECT, "There is no subject '" + subject + "'.");
    }
    return List.copyOf(known);
  }

  /** Has {@code latest} mean this schema until the process ends, whatever else is registered. */
  void keepLatest(String subject, int id) {
    latestIds.put(subject, id);
  }

  /** The version with this number, or the latest for {@code latest} and -1. */
  Version version(String subject, String number) {
    List<Version> known = versions(subject);
    if (number.equals("latest") || number.equals("-1")) {
      Integer kept = latestIds.get(subject);
      return kept == null
          ? known.getLast()
          : known.stream().filter(each -> each.id() == kept).findFirst().orElseThrow();
    }
    if (!number.matches("[1-9][0-9]{0,8}")) {
      throw new RegistryRefusal(
          RegistryRefusal.BAD_VERSION, "A version is a positive number or 'latest'.");
    }
    int index = Integer.parseInt(number) - 1;
    if (index >= known.size()) {
      throw new RegistryRefusal(
          RegistryRefusal.NO_VERSION, "Subject '" + subject + "' has no version " + number + ".");
    }
    return known.get(index);
  }

  Optional<Compatibility> ownLevel(String subject) {
    return Optional.ofNullable(levels.get(subject));
  }

  Compatibility effectiveLevel(String subject) {
    return ownLevel(subject).or(() -> ownLevel(GLOBAL)).orElseThrow();
  }

  void setLevel(String subject, Compatibility level) {
    if (levels.get(subject) != level) {
      store.save(subject, level);
      restore(subject, level);
    }
  }

  /** The version's schema, with all that it refers to. */
  SchemaSource source(Version version, Map<Version, SchemaSource> seen) {
    SchemaSource known = seen.get(version);
    if (known == null) {
      Definition schema = version.schema();
      var references = new LinkedHashMap<String, SchemaSource>();
      for (JsonNode each : schema.references()) {
        references.put(each.path("name").asText(), source(referredTo(each), seen));
      }
      known = new SchemaSource(version.id(), schema.type(), schema.text(), references);
      seen.put(version, known);
    }
    return known;
  }

  Version referredTo(JsonNode reference) {
    return version(reference.path("subject").asText(), reference.path("version").asText());
  }

  private Stream<Version> all() {
    return versions.values().stream().flatMap(List::stream);
  }

  private static Optional<Version> holding(Stream<Version> among, Definition schema) {
    return among.filter(version -> version.schema().equals(schema)).findFirst();
  }
}
