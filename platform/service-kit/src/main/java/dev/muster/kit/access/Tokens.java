package dev.muster.kit.access;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.Role;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The bearer tokens of a stack. Only their hashes are kept, so a look-up's timing tells nothing.
 */
public final class Tokens {
  public static final String VARIABLE = "MUSTER_TOKENS";

  private static final int SHORTEST_SECRET = 16;

  private final Map<String, Caller> byHash = new HashMap<>();

  private Tokens() {}

  /** Reads entries of {@code principal:role,role:secret}, with white space between them. */
  static Tokens parse(String entries) {
    var tokens = new Tokens();
    entries
        .lines()
        .flatMap(line -> Arrays.stream(line.strip().split("\\s+")))
        .filter(entry -> !entry.isEmpty())
        .forEach(tokens::add);
    return tokens;
  }

  boolean isEmpty() {
    return byHash.isEmpty();
  }

  Optional<Caller> holderOf(String secret) {
    return Optional.ofNullable(byHash.get(Hashes.sha256(secret)));
  }

  private void add(String entry) {
    String[] parts = entry.split(":", 3);
    if (parts.length < 3 || parts[0].isEmpty()) {
      throw problem("is not of the form principal:role,role:secret");
    }
    Set<Role> roles = EnumSet.noneOf(Role.class);
    for (String name : parts[1].split(",", -1)) {
      roles.add(
          Arrays.stream(Role.values())
              .filter(role -> role.label().equalsIgnoreCase(name))
              .findFirst()
              .orElseThrow(
                  () -> problem("has a role other than submit, read, operate and approve")));
    }
    if (parts[2].length() < SHORTEST_SECRET) {
      throw problem("has a secret of fewer than " + SHORTEST_SECRET + " characters");
    }
    if (byHash.putIfAbsent(Hashes.sha256(parts[2]), new Caller(parts[0], roles)) != null) {
      throw problem("has the same secret as an earlier one");
    }
  }

  // Any part of a malformed entry may be the secret, so the message gives only its place.
  private InvalidInputException problem(String fault) {
    return new InvalidInputException(
        "Entry " + (byHash.size() + 1) + " of " + VARIABLE + " " + fault);
  }
}
