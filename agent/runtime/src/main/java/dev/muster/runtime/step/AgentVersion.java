package dev.muster.runtime.step;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * What defines an agent.
 *
 * @param parts a hash of each part of muster.yaml, by a key such as {@code tools.pay}
 */
public record AgentVersion(Map<String, String> parts) {
  /** Of an agent that no file defines. */
  public static final AgentVersion NONE = new AgentVersion(Map.of());

  private static final int HASH_LENGTH = 12;

  public static String hashOf(Object value) {
    return Hashes.ofJson(PlainJson.mapper().valueToTree(value)).substring(0, HASH_LENGTH);
  }

  /** As reports name it. */
  public String id() {
    return hashOf(parts);
  }

  /** The keys at which any of those versions differs. One without parts is not known. */
  List<String> changesSince(Collection<Map<String, String>> earlier) {
    return earlier.stream()
        .filter(other -> !other.isEmpty() && !parts.isEmpty())
        .flatMap(
            other ->
                Stream.concat(other.keySet().stream(), parts.keySet().stream())
                    .filter(key -> !Objects.equals(other.get(key), parts.get(key))))
        .distinct()
        .sorted()
        .toList();
  }
}
