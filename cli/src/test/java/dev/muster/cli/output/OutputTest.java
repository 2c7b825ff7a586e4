package dev.muster.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.cli.Printed;
import dev.muster.schemas.json.PlainJson;
import org.junit.jupiter.api.Test;

class OutputTest {
  private static final String STEERING = "a\u001b[2J\rb\u009b\u202e";

  @Test
  void textCannotSteerTheTerminal() {
    assertThat(Printed.by(output -> output.line(STEERING)))
        .isEqualTo("a\\u001b[2J\\u000db\\u009b\\u202e\n");
  }

  @Test
  void jsonLinesAreSafeTooAndKeepTheirValue() {
    String line = Printed.by(output -> output.json(TextNode.valueOf(STEERING + "\r\n")), "--json");

    assertThat(line.strip()).matches("\\p{Print}+");
    assertThat(PlainJson.parse(line).asText()).isEqualTo(STEERING + "\r\n");
  }

  @Test
  void withJsonStdoutHoldsNoTextForPeople() {
    String printed =
        Printed.by(
            output -> {
              output.line("text");
              output.line(Tone.BAD, "label", "");
              output.table(new TextTable("A"), "empty");
            },
            "--json");

    assertThat(printed).isEmpty();
  }

  @Test
  void tableAlignsWideCharactersAndKeepsEachRowOnOneLine() {
    var table = new TextTable("NAME", "NOTE");
    table.row("磁盘检查", "two\nlines");
    table.row("disk", "");

    assertThat(table.lines()).containsExactly("NAME      NOTE", "磁盘检查  two lines", "disk      -");
  }

  @Test
  void outlineShowsLikeObjectsAsATable() {
    JsonNode value =
        PlainJson.parse(
            """
            {"hosts": ["a", "b"], "log": "one\\ntwo",
             "disks": [{"mount": "/", "used": 0.50}, {"mount": "/var", "used": 1}]}
            """);

    assertThat(Outline.of(value))
        .containsExactly(
            "hosts: [a, b]",
            "log:",
            "  one",
            "  two",
            "disks:",
            "  mount  used",
            "  /      0.50",
            "  /var   1");
  }

  @Test
  void failureOutweighsPartialWhichOutweighsSuccess() {
    assertThat(Exit.worse(Exit.OK, Exit.PARTIAL)).isEqualTo(3);
    assertThat(Exit.worse(Exit.PARTIAL, Exit.FAILED)).isEqualTo(1);
    assertThat(Exit.worse(Exit.FAILED, Exit.BAD_INPUT)).isEqualTo(2);
  }
}
