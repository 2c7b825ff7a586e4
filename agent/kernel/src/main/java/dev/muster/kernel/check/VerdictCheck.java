package dev.muster.kernel.check;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.common.Spelling;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a judge's answer. As a step of its own, the verdict is something that a fact can cite. */
public record VerdictCheck(String name) implements Tool {
  private static final Pattern VERDICT =
      Pattern.compile("^\\W*(yes|no)\\b", Pattern.CASE_INSENSITIVE);

  @Override
  public ToolSpec spec() {
    return CheckResults.spec(name).build();
  }

  @Override
  public ToolResult call(ToolCall call) {
    String answer = call.arguments().path("answer").asText();
    String assertion = Spelling.quote(call.arguments().path("assertion").asText());
    Matcher verdict = VERDICT.matcher(answer);
    if (!verdict.find()) {
      return CheckResults.skipped("the judge was unsure of " + assertion);
    }
    String said = "Of " + assertion + " the judge said: " + answer;
    return verdict.group(1).equalsIgnoreCase("yes")
        ? ToolResult.of(said, NullNode.getInstance())
        : CheckResults.failed(said);
  }
}
