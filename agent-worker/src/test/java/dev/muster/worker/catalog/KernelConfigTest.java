package dev.muster.worker.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.config.ConfigFile;
import dev.muster.schemas.common.InvalidInputException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelConfigTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      instrutions: x | instructions
      model: defualt | default
      plan: sometimes | the word own
      plan: [{tools: []}] | needs 'do'
      plan: [{do: x, tools: [write_file]}] | write_file
      plan: [{do: x, checks: [tests]}] | tests
      checks: [{name: a}] | exactly one of
      checks: [{syntax: true, timeout: 1s}] | only apply to a command
      checks: [{syntax: true, after: [edit_file]}] | edit_file
      checks: [{command: [./absent.sh]}] | absent.sh
      checks: [{only_changes: ["["]}] | not a file pattern
      halts: {repeats: 1} | at least 2
      context: {facts: 0.8} | at most 0.9
      """)
  void aSettingThatCannotTakeEffectIsNamed(String setting, String message) {
    String yaml =
        "version: 1\nmodels: {default: {provider: openai, name: m, api_key_env: K}}\nagents:\n  a:\n    kind: model\n    tools: [read_file]\n    "
            + setting;

    assertThatThrownBy(
            () ->
                Catalog.open(
                        ConfigFile.parse(yaml.getBytes(UTF_8), Path.of("muster.yaml"), Map.of()))
                    .close())
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("agents.a")
        .hasMessageContaining(message);
  }
}
