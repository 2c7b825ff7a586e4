package dev.muster.cli.debug;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.json.PlainJson;
import org.junit.jupiter.api.Test;

class StepViewTest {
  private static String shownAfterHttp(Payload payload) {
    return StepView.value(PlainJson.fromReply(PlainJson.toTree(payload), Payload.class)).toString();
  }

  @Test
  void onlyAStoredValueIsShownAsAnArtifact() {
    assertThat(shownAfterHttp(new Payload("null", null))).isEqualTo("null");
    assertThat(shownAfterHttp(new Payload(null, "sha256:1")))
        .isEqualTo("{\"artifact\":\"sha256:1\"}");
  }
}
