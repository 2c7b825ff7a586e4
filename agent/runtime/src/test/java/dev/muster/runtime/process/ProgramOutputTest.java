package dev.muster.runtime.process;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgramOutputTest {
  @Test
  void numberThatJsonLacksCostsOnlyItsOwnField() {
    ProgramOutput read =
        ProgramOutput.of(
            "{\"n\": 0.10, \"mean\": NaN, \"range\": {\"ends\": [-Infinity, Infinity]}, \"s\": \"NaN\"}\n");

    assertThat(read.value())
        .hasToString("{\"n\":0.10,\"mean\":null,\"range\":{\"ends\":[null,null]},\"s\":\"NaN\"}");
    assertThat(read.flaw())
        .startsWith("mean is NaN, range.ends[0] is -Infinity, range.ends[1] is Infinity.");
    assertThat(ProgramOutput.of("[1, NaN]").flaw()).startsWith("[1] is NaN");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFF{\"n\":1}\r\n",
        "[INFO] loading\n{\"n\":1}\n",
        "[1] 3 rows\n{\n  \"n\": 1\n}",
        "{\"n\":1}\ndone in 3 s\n"
      })
  void oneValueIsFoundBesideAMarkOrALog(String stdout) {
    ProgramOutput read = ProgramOutput.of(stdout);

    assertThat(read.value()).hasToString("{\"n\":1}");
    assertThat(read.flaw()).isNull();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"n\": 1, \"m\": ",
        "{",
        "{\"n\": 1, \"n\": 2}",
        "{\"n\": 1,}",
        "{'n': 1, 'm': nan}",
        "{ n: 1 }",
        "[\n{\"n\": 1}",
        "[{\"n\": 1},\n{\"n\": 2}",
        "{\"rows\": [\n{\"n\": 1}"
      })
  void brokenJsonIsTextWithAFlaw(String stdout) {
    ProgramOutput read = ProgramOutput.of(stdout);

    assertThat(read.value().textValue()).isEqualTo(stdout.strip());
    assertThat(read.flaw()).contains("not valid JSON");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"level\":\"info\"}\n{\"n\":1}",
        "Here it is:\n```\n{\"n\":1}\n```",
        "result: {\"n\":1}",
        "loading\n{\"n\": 1, \"m"
      })
  void textWithJsonInItStaysWhole(String stdout) {
    ProgramOutput read = ProgramOutput.of(stdout);

    assertThat(read.value().textValue()).isEqualTo(stdout);
    assertThat(read.flaw()).isNull();
    assertThat(ProgramOutput.hidesFields(read.value())).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "3 files", "[1] done", "[INFO] ok", "Infinity", "use {braces} here"})
  void plainTextIsText(String stdout) {
    ProgramOutput read = ProgramOutput.of(stdout);

    assertThat(read.value().textValue()).isEqualTo(stdout);
    assertThat(read.flaw()).isNull();
    assertThat(ProgramOutput.hidesFields(read.value())).isFalse();
  }
}
