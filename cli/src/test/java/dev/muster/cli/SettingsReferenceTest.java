package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.memory.embed.EmbedderSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each part of muster.yaml answers an unknown key with the keys that it knows. They must be those
 * in the tables under the given headings of the reference.
 */
class SettingsReferenceTest {
  private static final String UNKNOWN = "zzzzzz: 1";
  private static final String MODELS =
      "models: {default: {provider: openai, name: m, base_url: 'http://127.0.0.1:1'}}\n";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ?                                          | Sections                  |
          limits: {?}                                | limits                    |
          lanes: {a: {?}}                            | lanes                     |
          worker: {?}                                | worker                    |
          kafka: {?}                                 | kafka and schema_registry | kafka.
          schema_registry: {?}                       | kafka and schema_registry | schema_registry.
          artifacts: {?}                             | artifacts                 |
          artifacts: {s3: {?}}                       | artifacts                 | s3.
          models: {default: {?}}                           | Models                    |
          models: {default: {price: {?}}}                  | Cost                      |
          tools: {fetch: {?}}                        | Settings of every tool;fetch |
          tools: {fetch: {approval: {?}}}            | Settings of every tool    | approval.
          tools: {run_command: {?}}                  | Settings of every tool;run_command;Credentials |
          tools: {a: {command: [sh], ?}}             | Settings of every tool;Command tools;Credentials |
          mcp_servers: {a: {?}}                      | MCP servers;Credentials   |
          """)
  void sections(String yaml, String headings, String prefix) throws IOException {
    String agents = "\nagents: {a: {kind: model}}";

    assertThat(known((yaml.startsWith("models") ? "" : MODELS) + yaml + agents))
        .isEqualTo(documented(headings, prefix));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          command, ?           | agents;Command agents
          java, ?              | agents;Java agents
          model, ?             | agents;Model agents
          model, budget: {?}   | Budgets
          model, checks: [{?}] | Checks
          model, halts: {?}    | Halts
          model, context: {?}  | Context
          model, memory: {?}   | An agent's memory
          """)
  void agents(String agent, String headings) throws IOException {
    assertThat(known(MODELS + "agents: {a: {kind: " + agent + "}}"))
        .isEqualTo(documented(headings, null));
  }

  @Test
  void embedder() {
    ConfigNode root =
        ConfigFile.parse(("memory: {" + UNKNOWN + "}").getBytes(UTF_8), folder, Map.of());

    Throwable error = catchThrowable(() -> root.get("memory").as(EmbedderSettings.class));

    assertThat(listedIn(error.getMessage())).isEqualTo(documented("memory", null));
  }

  private Set<String> known(String yaml) throws IOException {
    Path file = Files.writeString(folder.resolve("muster.yaml"), yaml.replace("?", UNKNOWN));
    return listedIn(Printed.byMuster("doctor", "--config", file.toString()).out());
  }

  private static Set<String> listedIn(String error) {
    assertThat(error).contains("expected one of");
    return Manual.find("expected one of ([\\w, ]+)", error)
        .flatMap(keys -> Stream.of(keys.split(", ")))
        .collect(toSet());
  }

  private static Set<String> documented(String headings, String prefix) {
    String reference =
        Stream.of("configuration", "models", "tools", "tasks")
            .map(page -> Manual.prose(Path.of("docs/reference", page + ".md")))
            .collect(joining("\n"));
    return Stream.of(headings.split(";"))
        .flatMap(heading -> Manual.find("(?ms)^#+ " + heading + "$(.*?)^#", reference))
        .flatMap(section -> Manual.find("(?m)^(\\| Key \\|.*\n(?:\\|.*\n)+)", section))
        .flatMap(table -> Manual.firstCells(table).stream())
        .flatMap(cell -> Manual.find("`" + (prefix == null ? "" : prefix) + "(\\w+)", cell))
        .collect(toSet());
  }
}
