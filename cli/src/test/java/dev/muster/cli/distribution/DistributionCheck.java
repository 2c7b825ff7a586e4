package dev.muster.cli.distribution;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Fails the build if the packaged jars are not what the modules were compiled and tested with. */
final class DistributionCheck {
  private static final String OWN_GROUP = "dev.muster:";

  /** A line of {@code dependency:list}: group, name, type and any classifier; version; scope. */
  private static final Pattern DEPENDENCY =
      Pattern.compile("(?m)^\\s+(\\S+):([^:\\s]+):(?:compile|runtime)\\b");

  private DistributionCheck() {}

  /** Takes the checkout, and the build folder of {@code cli}. */
  public static void main(String[] args) throws IOException {
    Path checkout = Path.of(args[0]);
    Path built = Path.of(args[1]);
    Path listing = checkout.resolve("cli").relativize(built.resolve("dependencies.txt"));
    var problems = new ArrayList<>(versionProblems(checkout, listing));
    var optional = optional(Files.readAllLines(checkout.resolve("config/optional-classes.txt")));
    try (var jars = new Jars(classPath(built.resolve("lib/muster.jar")))) {
      problems.addAll(Linkage.problems(jars, "dev/muster/", optional));
    }
    if (!problems.isEmpty()) {
      problems.forEach(line -> System.err.println("ERROR " + line));
      System.err.printf(
          "ERROR The distribution has %d faults. See \"The distribution\" in CONTRIBUTING.md.%n",
          problems.size());
      System.exit(1);
    }
  }

  /** Compares the libraries of {@code cli}, which are shipped, with those of each other module. */
  static List<String> versionProblems(Path checkout, Path listing) throws IOException {
    Map<String, String> shipped = versions(checkout.resolve("cli").resolve(listing));
    var problems = new ArrayList<String>();
    for (String own : shipped.keySet().stream().filter(id -> id.startsWith(OWN_GROUP)).toList()) {
      String module = own.split(":")[1];
      versions(listingOf(module, checkout, listing))
          .forEach(
              (library, version) -> {
                if (!version.equals(shipped.get(library))) {
                  problems.add(
                      "%s is compiled against %s %s, and ships with %s"
                          .formatted(
                              module, library, version, shipped.getOrDefault(library, "none")));
                }
              });
    }
    return problems;
  }

  /** A module's folder may be in a group, as agent-kernel is in agent/kernel. */
  private static Path listingOf(String module, Path checkout, Path listing) {
    return Stream.of("platform/" + module, module.replaceFirst("-", "/"), module)
        .map(folder -> checkout.resolve(folder).resolve(listing))
        .filter(file -> Files.exists(file))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException(module + " has no " + listing));
  }

  /** Reads lines of a library's prefix, and the prefixes of the classes that it does without. */
  static BiPredicate<String, String> optional(List<String> lines) {
    List<List<String>> rules =
        lines.stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .map(line -> List.of(line.strip().split("\\s+")))
            .toList();
    return (user, used) ->
        rules.stream()
            .filter(rule -> user.startsWith(rule.getFirst()))
            .anyMatch(rule -> rule.stream().skip(1).anyMatch(used::startsWith));
  }

  private static Map<String, String> versions(Path listing) throws IOException {
    return DEPENDENCY
        .matcher(Files.readString(listing))
        .results()
        .collect(toMap(line -> line.group(1), line -> line.group(2), (a, b) -> a, TreeMap::new));
  }

  private static List<Path> classPath(Path main) throws IOException {
    try (var jar = new JarFile(main.toFile())) {
      String[] names = jar.getManifest().getMainAttributes().getValue("Class-Path").split(" ");
      return Stream.concat(Stream.of(main), Stream.of(names).map(main::resolveSibling)).toList();
    }
  }
}
