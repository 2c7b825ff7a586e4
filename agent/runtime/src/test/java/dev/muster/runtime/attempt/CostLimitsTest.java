package dev.muster.runtime.attempt;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.StepException;
import dev.muster.expressions.Acceptance;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CostLimitsTest {
  private static final String OUTPUT =
      "{\"numbers\": %s, \"text\": \"%s\", \"rows\": %s}"
          .formatted(
              IntStream.range(0, 1_000).boxed().toList(),
              "a".repeat(100_000),
              IntStream.range(0, 10_000)
                  .mapToObj("{\"id\": %d, \"mail\": \"some.one@example.org\"}"::formatted)
                  .toList());

  static Stream<String> costlyOnThisOutput() {
    return Stream.of(
        "output.numbers.all(a, output.numbers.all(b, output.numbers.all(c, a + b + c >= 0)))",
        "[output.text]" + ".map(s, s + s + s + s)".repeat(12) + ".size() > 0",
        "[output.text]" + ".map(s, [s, s])".repeat(40) + " == []",
        "output.text.replace('', output.text) != ''",
        "output.text.split('').join(output.text) != ''",
        "output.numbers.all(n, !output.text.contains(output.text.substring(50000) + 'b'))",
        "output.numbers.all(n, output.text.split('').size() > 0)",
        "output.numbers.all(n, output.rows == output.rows) || true",
        "output.text.matches('(a{1000}){90}b')");
  }

  @Tag("full")
  @ParameterizedTest
  @MethodSource("costlyOnThisOutput")
  void aCostlyAssertionDoesNotHold(String assertion) {
    assertThat(unmet(asserting(assertion), OUTPUT))
        .singleElement()
        .asString()
        .contains("too costly");
  }

  static Stream<TaskRequest> costlyOnAnyOutput() {
    String tens = "[0,1,2,3,4,5,6,7,8,9]";
    return Stream.of(
        asserting("['x']" + ".map(s, s + s + s + s)".repeat(20) + ".size() > 0"),
        asserting("[b'x']" + ".map(s, s + s + s + s)".repeat(20) + ".size() > 0"),
        asserting("[1]" + ".map(s, {s: s})".repeat(40) + ".size() > 0"),
        asserting((tens + ".all(n, ").repeat(12) + "true" + ")".repeat(12)),
        asserting("'a'.matches('(((a{1000}){1000}){1000}){1000}')"),
        asserting("'%.2000000000f'.format([1.0]) != ''"),
        withSchema("{\"$ref\": \"#\"}"),
        withSchema(doubling("allOf", "true", "\"$ref\": \"#/$defs/0\"")),
        withSchema(doubling("anyOf", "false", "\"$ref\": \"#/$defs/0\"")),
        withSchema(pattern("a".repeat(200_000))),
        withSchema("{\"multipleOf\": 1e-999999999}"));
  }

  @ParameterizedTest
  @MethodSource("costlyOnAnyOutput")
  void whatIsCostlyForAnyOutputIsRefusedBeforeTheTaskStarts(TaskRequest request) {
    assertThatThrownBy(() -> Acceptance.checkUsable(request))
        .isInstanceOf(StepException.class)
        .hasMessageContaining("too costly");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "output.rows.all(r, r.id >= 0 && r.mail.matches('^[a-z.]+@[a-z.]{2,64}$'))",
        "output.rows.map(r, r.id).filter(id, id % 2 == 0).size() == 5000",
        "output.numbers.all(n, n in output.numbers)",
        "output.rows.all(r, 'mail' in r && r != null && has(output.text))",
        "output.text.replace('a', 'bb').size() == 200000 && !output.text.contains('needle')"
      })
  void anOrdinaryAssertionHoldsOnALargeOutput(String assertion) {
    Acceptance.checkUsable(asserting(assertion));
    assertThat(unmet(asserting(assertion), OUTPUT)).isEmpty();
  }

  static Stream<Arguments> costlyValues() {
    String text = quoted("a".repeat(50) + "!");
    return Stream.of(
        arguments(pattern("^(.*a){20}$"), text),
        arguments(pattern("^(?=(.*a){20}$)"), text),
        arguments(pattern("(|)".repeat(60) + "(?!)"), "\"\""),
        arguments(pattern("\\Q\\E{2000000000}x"), text),
        arguments(pattern("^?".repeat(60) + "(?!)"), "\"\""),
        arguments(pattern("()(\\1{2000000000}){2000000000}"), "\"\""),
        arguments("{\"patternProperties\": {\"^(.*a){20}$\": true}}", "{" + text + ": 1}"),
        arguments("{\"propertyNames\": " + pattern("^(.*a){20}$") + "}", "{" + text + ": 1}"),
        arguments(doubling("allOf", "true", "\"items\": {\"$ref\": \"#/$defs/0\"}"), "[1]"),
        arguments("{\"items\": {\"$ref\": \"#/items\"}}", "[1]"),
        arguments("{\"multipleOf\": 3}", "1e999999999"));
  }

  @Tag("full")
  @ParameterizedTest
  @MethodSource("costlyValues")
  void aValueThatIsCostlyToCheckDoesNotPass(String schema, String value) {
    assertThat(unmet(withSchema(schema), value)).singleElement().asString().contains("too costly");
  }

  static Stream<Arguments> ordinaryPatterns() {
    return Stream.of(
        arguments("^(?=.*\\d)(?=.*[A-Z])(?!.*\\s).{8,}$", "Secret123", "Secret 123"),
        arguments("(?<![a-z])(?<unit>kg|g)\\b", "5kg", "bag"),
        arguments("^(\\w)\\1{2}$", "aaa", "aab"),
        arguments("^[(|)^$\\]]+\\(\\|$", "(|]$(|", "?=(|"),
        arguments("^\\p{Letter}{2,3}?(-\\d+)*$", "ét-1-22", "ét-1\n"),
        arguments("^(?:[A-Za-z0-9+/]{4})*$", "QUJD".repeat(100_000), "QUJ"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("ordinaryPatterns")
  void anOrdinaryPatternTellsGoodFromBad(String regex, String good, String bad) {
    TaskRequest request = withSchema(pattern(regex));
    Acceptance.checkUsable(request);
    assertThat(unmet(request, quoted(good))).isEmpty();
    assertThat(unmet(request, quoted(bad))).singleElement().asString().contains("does not match");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "email",
        "idn-email",
        "hostname",
        "idn-hostname",
        "ipv4",
        "ipv6",
        "uri",
        "uri-reference",
        "iri",
        "uri-template",
        "json-pointer",
        "relative-json-pointer",
        "duration",
        "date-time",
        "uuid",
        "regex",
        "color",
        "style",
        "phone"
      })
  void noFormatHangsOnALongText(String format) {
    TaskRequest request =
        withSchema(
            "{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"maxLength\": 9, \"format\": \"%s\"}"
                .formatted(format));
    for (String part : List.of("a", "a.", "/a", "1:", " ", "{a", "a@")) {
      assertThat(unmet(request, quoted(part.repeat(100_000) + "\\"))).isNotEmpty();
    }
  }

  /** Each of forty definitions refers twice to the next. */
  private static String doubling(String keyword, String last, String use) {
    String definitions =
        IntStream.range(0, 40)
            .mapToObj(
                i ->
                    "\"%d\": {\"%s\": [{\"$ref\": \"#/$defs/%3$d\"}, {\"$ref\": \"#/$defs/%3$d\"}]}"
                        .formatted(i, keyword, i + 1))
            .collect(joining(","));
    return "{%s, \"$defs\": {%s, \"40\": %s}}".formatted(use, definitions, last);
  }

  private static String pattern(String regex) {
    return "{\"pattern\": " + quoted(regex) + "}";
  }

  private static String quoted(String text) {
    return TextNode.valueOf(text).toString();
  }

  private static TaskRequest asserting(String assertion) {
    return request().setAcceptance(List.of(assertion)).build();
  }

  private static TaskRequest withSchema(String schema) {
    return request().setOutputSchema(schema).build();
  }

  private static TaskRequest.Builder request() {
    return TaskRequest.newBuilder().setTaskId("t").setAgent("a").setGoal("g");
  }

  private static List<String> unmet(TaskRequest request, String output) {
    Report report = Report.newBuilder().setStatus(Status.SUCCEEDED).setOutput(output).build();
    return Acceptance.unmet(request, report).stream().map(Gap::getWhy).toList();
  }
}
