package dev.muster.index.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.task.Reason;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CausesTest {
  @Test
  void twoThousandFailuresReadAsThreeProblems() {
    var random = new Random(1);
    List<IntFunction<String>> problems =
        List.of(
            row ->
                "HTTP 503 from https://api.example.com/items/%d?try=%d (request %s)"
                    .formatted(row, random.nextInt(9), new UUID(random.nextLong(), row)),
            row ->
                "./price.py exited with code 1: %sFileNotFoundError: No such file: '/srv/%x/in.csv'"
                    .formatted(
                        "loading\n".repeat(row % 4)
                            + (row % 2 == 0 ? "Traceback:\n  File \"a.py\", line 3\n" : ""),
                        random.nextInt()),
            row ->
                "rows %s of user%d@example.com timed out after %.1fs at 2026-01-%02dT09:00:00Z"
                    .formatted(
                        random.ints(1 + row % 5, 0, 999).boxed().toList(),
                        row,
                        random.nextDouble(),
                        1 + row % 28));

    var sizes =
        IntStream.range(0, 2_000)
            .mapToObj(row -> failure(problems.get(row % 3).apply(row)))
            .collect(Collectors.groupingBy(Causes::pattern, Collectors.counting()));

    assertThat(sizes)
        .hasSize(3)
        .containsEntry("HTTP 503 from * (request *)", 667L)
        .containsEntry("* exited with code 1: FileNotFoundError: No such file: *", 667L)
        .containsEntry("rows [*] of * timed out after * at *", 666L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          true  | no customer 'Ann Lee'                    | no customer 'bob'
          true  | cannot read C:\\in\\a.txt                | cannot read north.csv
          true  | order cus_AbCdEf, commit deadbeef        | order 17, commit 0a1b2c3d
          true  | the task own can't go on, it's late      | the task 7 can't go on, it's late
          true  | {"error": "no row 7 in it", "id": "a"}   | {"error": "no row 81 in it", "id": "b"}
          false | {"error": "the quota is spent"}          | {"error": "the key is wrong"}
          false | HTTP 404 from host-1                     | HTTP 500 from host-1
          false | exited with code 1.                      | exited with code 137.
          false | java.io.IOException: 7                   | java.lang.NullPointerException: 7
          false | rate_limit_exceeded                      | invalid_api_key
          """)
  void onlyWhatVariesByTaskIsMasked(boolean same, String one, String other) {
    assertThat(Causes.id(failure(one)).equals(Causes.id(failure(other))))
        .as("%s and %s", Causes.pattern(failure(one)), Causes.pattern(failure(other)))
        .isEqualTo(same);
  }

  @Test
  void theReasonIsPartOfTheCause() {
    IndexedTask late = failure("it ended");
    late.setReason(Reason.TIMED_OUT);

    assertThat(Causes.id(late)).isNotEqualTo(Causes.id(failure("it ended")));
  }

  @Test
  void anOddMessageStillHasAPattern() {
    assertThat(Causes.pattern(failure(""))).isEmpty();
    assertThat(Causes.pattern(failure("$x ${y} \\"))).isEqualTo("$x ${y} *");
    assertThat(Causes.pattern(failure("1 ".repeat(2_000)))).isEqualTo("*");
    assertThat(Causes.pattern(failure(".".repeat(4_000)))).hasSize(300);
  }

  private static IndexedTask failure(String problem) {
    var task = new IndexedTask();
    task.setTaskId("own");
    task.setRunId("nightly");
    task.setReason(Reason.ERROR);
    task.setProblem(problem);
    return task;
  }
}
