package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole replies that hold no answer, and answers that look like them. */
class NoAnswerTest {
  @RegisterExtension final Rig rig = new Rig();

  private String summaryAfter(String reply) {
    return rig.playing(call("look", "{'q':'a'}"), say(reply.replace('\'', '"')), say("Done."))
        .withLook()
        .report()
        .getSummary()
        .replace('"', '\'');
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "<tool_call>{'name':'lok'",
        "I will look.\n<tool_call>\n{'name':'look','arguments':{'q':'b'}}\n</tool_call>",
        "Next: <function=look><parameter=q>b</parameter></function>",
        "<|python_tag|>look(q='b')",
        "{'name':'look','parameters':{'q':'b'}}",
        "Let me see.\n```json\n[{'function':{'name':'look','arguments':{'q':'b'}}}]\n```",
        "[#3]"
      })
  void aCallThatTheServerLeftAsTextOrABareCitationIsNoAnswer(String reply) {
    assertThat(summaryAfter(reply)).isEqualTo("Done.");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Qwen wraps calls in <tool_call> tags; look at its template.",
        "I sent {'name':'look','arguments':{'q':'a'}} and found a.",
        "{'name':'deploy','arguments':{'to':'prod'}}",
        "{'name':'look','description':'Looks.','parameters':{}}"
      })
  void anAnswerMaySpeakOfCalls(String reply) {
    assertThat(summaryAfter(reply)).isEqualTo(reply);
  }
}
