package dev.muster.cli.debug;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.Report;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultComparisonTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"a": 1, "b": [2]}        | {"b": [2.0], "a": 1.00} | []
          {"a": {"b": 1, "c": 2}}   | {"a": {"b": 1, "c": 3}} | [{"field":"output.a.c","before":2,"after":3}]
          {"a": null}               | {"b": 1}                | [{"field":"output.a","before":null},{"field":"output.b","after":1}]
          "yes"                     |                         | [{"field":"output","before":"yes","after":null}]
                                    |                         | [{"field":"summary","before":"Old.","after":"New."}]
          """)
  void onlyFieldsThatDifferAreChanges(String before, String after, String changes) {
    var comparison =
        new ResultComparison(
            Report.newBuilder().setSummary("Old.").setOutput(before).build(),
            Report.newBuilder().setSummary("New.").setOutput(after).build(),
            List.of());

    assertThat(comparison.toJson().path("changes")).hasToString(changes);
  }
}
