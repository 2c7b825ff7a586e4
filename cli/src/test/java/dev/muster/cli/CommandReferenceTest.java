package dev.muster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** In the reference a bold first cell names a command, and the rows below it name its options. */
class CommandReferenceTest {
  private final Set<String> shared = new TreeSet<>();
  private final Map<String, Set<String>> documented = new HashMap<>();
  private final Map<String, CommandSpec> known = new TreeMap<>();

  @BeforeEach
  void readBoth() {
    Set<String> options = shared;
    for (String cell : Manual.firstCells(Manual.prose(Path.of("docs/reference/commands.md")))) {
      if (cell.startsWith("**")) {
        options = documented.computeIfAbsent(cell.replaceAll("[*`]", ""), name -> new TreeSet<>());
      } else if (cell.startsWith("`-")) {
        Manual.find("`(-[a-z-]+)", cell).forEach(options::add);
      }
    }
    Commands.neededFor(List.of()).values().forEach(command -> add(new CommandLine(command)));
  }

  @Test
  void theReferenceHasEveryCommandAndNoOther() {
    assertThat(documented.keySet()).containsExactlyInAnyOrderElementsOf(known.keySet());
  }

  @Test
  void eachCommandHasTheOptionsThatTheReferenceGivesIt() {
    assertThat(known)
        .allSatisfy(
            (synopsis, command) -> {
              if (command.subcommands().isEmpty()) {
                Set<String> listed = new TreeSet<>(documented.getOrDefault(synopsis, Set.of()));
                if (command.parent() != null) {
                  listed.addAll(documented.getOrDefault(command.parent().name(), Set.of()));
                }
                assertThat(command.optionsMap().keySet())
                    .filteredOn(option -> !shared.contains(option))
                    .as(synopsis)
                    .containsExactlyInAnyOrderElementsOf(listed);
              }
            });
  }

  @Test
  void theSharedOptionsAreThoseOfAPlainQuery() {
    assertThat(shared).isEqualTo(known.get("approvals").optionsMap().keySet());
  }

  private void add(CommandLine command) {
    var synopsis = new StringBuilder(command.getCommandSpec().qualifiedName());
    for (PositionalParamSpec each : command.getCommandSpec().positionalParameters()) {
      String label = each.paramLabel() + (each.isMultiValue() ? "..." : "");
      synopsis.append(' ').append(each.arity().min() == 0 ? "[" + label + "]" : label);
    }
    known.put(synopsis.toString(), command.getCommandSpec());
    command.getSubcommands().values().forEach(this::add);
  }
}
