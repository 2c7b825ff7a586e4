package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.common.InvalidInputException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HookCallTest {
  @Test
  void githubsFormGivesItsJson() {
    assertThat(call("payload=%7B%22a%22%3A+%22%C3%A9+%2B%22%7D").value())
        .hasToString("{\"a\":\"é +\"}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{", "\"é\"", "payload=%7", "a=1"})
  void bodyWithoutJsonInUtf8IsRefused(String body) {
    assertThatThrownBy(() -> call(body).value()).isInstanceOf(InvalidInputException.class);
  }

  @Test
  void expressionsSeeNoCredentials() {
    var headers = Map.of("authorization", "a", "cookie", "b", "webhook-signature", "c", "x", "d");

    assertThat(new HookCall("id", headers, new byte[0]).headers()).containsOnlyKeys("x");
  }

  private static HookCall call(String body) {
    return new HookCall("id", Map.of(), body.getBytes(ISO_8859_1));
  }
}
