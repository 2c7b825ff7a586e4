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
import java.util.stream.Collectors;

/**
 * The bearer tokens of a stack. Only their hashes are kept, so a look-up's timing tells nothing.
 */
public final class Tokens {
  public static final String VARIABLE = "MUSTER_TOKENS";

  static final String ROLE_NAMES =
      Arrays.stream(Role.values()).map(Role::label).collect(Collectors.joining(", "));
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
    Set<Role> roles =
        rolesOf(parts[1]).orElseThrow(() -> problem("has a role other than " + ROLE_NAMES));
    if (parts[2].length() < SHORTEST_SECRET) {
      throw problem("has a secret of fewer than " + SHORTEST_SECRET + " characters");
    }
    if (byHash.putIfAbsent(Hashes.sha256(parts[2]), new Caller(parts[0], roles)) != null) {
      throw problem("has the same secret as an earlier one");
    }
  }

  /** Reads {@code role,role}; empty if one of them is no role. */
  static Optional<Set<Role>> rolesOf(String names) {
    Set<Role> roles = EnumSet.noneOf(Role.class);
    for (String name : names.split(",", -1)) {
      Optional<Role> named =
          Arrays.stream(Role.values())
              .filter(role -> role.label().equalsIgnoreCase(name))
              .findFirst();
      if (named.isEmpty()) {
        return Optional.empty();
      }
      roles.add(named.get());
    }
    return Optional.of(roles);
  }

  // Any part of a malformed entry may be the secret, so the message gives only its place.
  private InvalidInputException problem(String fault) {
    return new InvalidInputException(
        "Entry " + (byHash.size() + 1) + " of " + VARIABLE + " " + fault);
  }
}
