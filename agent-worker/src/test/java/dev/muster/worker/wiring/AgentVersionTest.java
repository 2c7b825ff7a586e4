package dev.muster.worker.wiring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.config.ConfigFile;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentVersionTest {
  private static final String PROJECT =
      """
      limits: {slots: 3}
      models:
        default: {provider: openai, name: "${MODEL}", base_url: "http://127.0.0.1:1", fallback: [spare]}
        spare: {provider: openai, name: small, base_url: "http://127.0.0.1:2", headers: {X-Api-Key: abc}}
        unused: {provider: openai, name: idle, base_url: "http://127.0.0.1:3"}
      tools:
        pay: {description: Pays., command: [echo, "${PIN}"], env: {REGION: eu, PASSWORD: hunter}}
        ship: {description: Ships., command: [date]}
      agents:
        a: {kind: model, instructions: Be brief., tools: [pay]}
        b: {kind: command, command: [uname], env: {TOKEN: xyz}}
      """;

  @TempDir Path folder;

  private Map<String, String> versions(String yaml, String model, String pin) {
    var environment = Map.of("MODEL", model, "PIN", pin);
    try (var settings =
        WorkerSettings.of(
            ConfigFile.parse(yaml.getBytes(UTF_8), folder.resolve("muster.yaml"), environment))) {
      return settings.offer().getVersions();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Be brief.      | Be kind.         | a
          REGION: eu     | REGION: us       | a
          name: small    | name: smaller    | a
          [uname]        | [uname, -r]      | b
          name: idle     | name: other      |
          Ships.         | Sends.           |
          slots: 3       | slots: 4         |
          hunter         | hunter2          |
          X-Api-Key: abc | X-Api-Key: other |
          TOKEN: xyz     | TOKEN: other     |
          kind: model, instructions: Be brief. | instructions: "Be brief.",  kind: model |
          """)
  void anEditChangesTheVersionOfTheAgentThatItDefines(String from, String to, String changed) {
    Map<String, String> before = versions(PROJECT, "large", "1");
    Map<String, String> after = versions(PROJECT.replace(from, to), "large", "1");

    assertThat(PROJECT).contains(from);
    assertThat(before.keySet().stream().filter(name -> !before.get(name).equals(after.get(name))))
        .containsExactly(changed == null ? new String[0] : new String[] {changed});
  }

  @Test
  void ofVariablesOnlyAModelsNameCounts() {
    String version = versions(PROJECT, "large", "1").get("a");

    assertThat(version).matches("[0-9a-f]{12}").isEqualTo(versions(PROJECT, "large", "2").get("a"));
    assertThat(versions(PROJECT, "larger", "1").get("a")).isNotEqualTo(version);
  }
}
