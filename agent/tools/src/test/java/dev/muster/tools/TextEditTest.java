package dev.muster.tools;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TextEditTest {
  static Stream<Arguments> edits() {
    return Stream.of(
        arguments("a\rb\rc\r", "a\nb", "x\ny\nz", "x\ry\rz\rc\r"),
        arguments("a\r\nb\nc\nd\r\n", "b\nc", "x\ny", "a\r\nx\ny\nd\r\n"),
        arguments("a\r\nb\nc\r\n", "a\nb\nc", "a\nx\ny\nc", "a\r\nx\ny\nc\r\n"),
        arguments("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"),
        arguments("\uFEFFa\r\nb", "a\nb", "x\ny", "\uFEFFx\r\ny"),
        arguments("\uFEFFa\n", "\uFEFFa", "\uFEFFx", "\uFEFFx\n"),
        arguments("a\r\nb", "b\n", "x\ny\n", "a\r\nx\r\ny"),
        arguments("a\r\nb", "b\n", "", "a\r\n"),
        arguments("a\rb\nc", "b", "", "a\r\r\nc"),
        arguments("", "", "a\n", "a\n"));
  }

  @ParameterizedTest
  @MethodSource("edits")
  void anEditMatchesWhatWasShownAndKeepsTheRest(String file, String old, String fresh, String after)
      throws ToolRefusal {
    assertThat(TextEdit.replace(file, old, fresh)).isEqualTo(after);
  }

  @Test
  void passagesThatDifferOnlyInLineEndsAreTwoMatches() {
    assertThatThrownBy(() -> TextEdit.replace("a\r\nb\na\nb", "a\nb", "x"))
        .isInstanceOfSatisfying(
            ToolRefusal.class,
            e -> assertThat(ToolBench.error(e.result()).code()).isEqualTo("several_matches"));
  }

  @Test
  void linesOutsideThePassageKeepTheirBytes() throws ToolRefusal {
    var random = new Random(7);
    List<String> ends = List.of("\n", "\r\n", "\r");
    for (int round = 0; round < 500; round++) {
      List<String> lines =
          IntStream.range(0, 6).mapToObj(i -> "line" + i + ends.get(random.nextInt(3))).toList();
      int from = random.nextInt(6);
      int to = from + 1 + random.nextInt(6 - from);
      List<String> shown = new ArrayList<>(lines.stream().map(String::strip).toList());
      String old = String.join("\n", shown.subList(from, to));
      List<String> fresh =
          IntStream.rangeClosed(0, random.nextInt(4)).mapToObj(i -> "new" + i).toList();

      String after = TextEdit.replace(String.join("", lines), old, String.join("\n", fresh));

      shown.subList(from, to).clear();
      shown.addAll(from, fresh);
      assertThat(after.lines()).containsExactlyElementsOf(shown);
      assertThat(after)
          .startsWith(String.join("", lines.subList(0, from)))
          .endsWith(String.join("", lines.subList(to, 6)));
    }
  }
}
