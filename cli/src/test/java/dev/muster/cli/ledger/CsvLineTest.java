package dev.muster.cli.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvLineTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "=1+1",
        "+A1",
        "-1+1",
        "@SUM(A1)",
        " =1",
        "\t=1",
        "\r=1",
        "＝1",
        "a;=1+1",
        "a\n=1+1",
        "a;\"=1"
      })
  void noCellBeginsAFormulaWhereverALineIsSplit(String text) {
    assertThat(CsvLine.of(Stream.of(text)).split("[,;\t\r\n]", -1))
        .noneMatch(cell -> cell.matches("[ \"]*[=+\\-@＝].*"));
  }

  @Test
  void ordinaryValuesAreOnlyQuoted() {
    assertThat(CsvLine.of(Stream.of("-4.5", "a-b", "", "say \"hi\", twice")))
        .isEqualTo("-4.5,a-b,,\"say \"\"hi\"\", twice\"");
  }
}
