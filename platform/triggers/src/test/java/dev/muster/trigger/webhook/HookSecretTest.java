package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.trigger.Snippets;
import dev.muster.trigger.webhook.HookSecret.BadSignature;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class HookSecretTest {
  // The examples in the Standard Webhooks libraries, and in GitHub's manual.
  static final String STANDARD = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
  private static final String GITHUB = "It's a Secret to Everybody";
  private static final String GITHUB_SIGNATURE =
      "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

  private static final byte[] BODY = "{\"é\": 1}".getBytes(UTF_8);

  private final HookSecret secret = new HookSecret(STANDARD);

  @Test
  void signsAsTheStandardDoes() {
    Instant time = Instant.ofEpochSecond(1614265330);

    assertThat(secret.sign("msg_p5jXN8AQM9LWM0D4loKWxJek", time, "{\"test\": 2432232314}"))
        .containsEntry("webhook-signature", "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
  }

  @Test
  void retryOfADeliveryHasItsId() throws BadSignature {
    var first = secret.verify(signed("a", -60), BODY).id();

    assertThat(secret.verify(signed("a", 0), BODY).id()).isEqualTo(first);
    assertThat(secret.verify(signed("b", 0), BODY).id()).isNotEqualTo(first);
  }

  @Test
  void anyOneSignatureOfAListWillDo() throws BadSignature {
    Map<String, String> headers = signed("a", 0);
    headers.merge("webhook-signature", "v1,b2xk v1a,b2xk ", (own, others) -> others + own);

    assertThat(secret.verify(headers, BODY).value()).hasToString("{\"é\":1}");
  }

  @Test
  void refusesWhatWasNotSignedJustNow() {
    Map<String, String> otherId = signed("a", 0);
    otherId.put("webhook-id", "b");

    assertRefused(secret, otherId, BODY, "No matching signature");
    assertRefused(secret, signed("a", 0), new byte[1], "No matching signature");
    assertRefused(secret, signed("a", -3600), BODY, "too old");
    assertRefused(secret, signed("a", 3600), BODY, "too new");
    assertRefused(secret, Map.of(), BODY, "needs the header");
    assertRefused(new HookSecret(GITHUB), signed("a", 0), BODY, "Base64");
  }

  @Test
  void githubDeliveryIsKnownByItsBodyWhateverIdItClaims() throws BadSignature {
    var github = new HookSecret(GITHUB);
    byte[] body = "Hello, World!".getBytes(UTF_8);
    var first = Map.of("x-hub-signature-256", GITHUB_SIGNATURE, "x-github-delivery", "1");
    var copy = Map.of("x-hub-signature-256", GITHUB_SIGNATURE, "x-github-delivery", "2");

    assertThat(github.verify(copy, body).id()).isEqualTo(github.verify(first, body).id());
    assertThat(github.verify(first, body).headers()).containsOnlyKeys("x-github-delivery");
    assertRefused(github, first, BODY, "does not match");
    assertRefused(secret, first, body, "does not match");
  }

  @Test
  void unusableSecretIsNamedAndNeverShown() {
    var settings =
        Snippets.node(
            "unset: NONE, short: SHORT, text: TEXT, pasted: " + STANDARD,
            Map.of("SHORT", "hunter2", "TEXT", GITHUB));

    assertThatThrownBy(() -> HookSecret.read(settings.get("unset")))
        .hasMessageContaining("set NONE to a secret");
    assertThatThrownBy(() -> HookSecret.read(settings.get("short")))
        .hasMessageContaining("at least 16 characters")
        .hasMessageNotContaining("hunter2");
    assertThatThrownBy(() -> HookSecret.readForSigning(settings.get("text")))
        .hasMessageContaining("TEXT must be whsec_")
        .hasMessageNotContaining(GITHUB);
    assertThatThrownBy(() -> HookSecret.read(settings.get("pasted")))
        .hasMessageContaining("name of the environment variable")
        .hasMessageNotContaining(STANDARD);
  }

  private Map<String, String> signed(String id, int secondsFromNow) {
    Instant time = Instant.now().plusSeconds(secondsFromNow);
    return new HashMap<>(secret.sign(id, time, new String(BODY, UTF_8)));
  }

  private static void assertRefused(
      HookSecret secret, Map<String, String> headers, byte[] body, String cause) {
    assertThatThrownBy(() -> secret.verify(headers, body))
        .isInstanceOf(BadSignature.class)
        .hasMessageContaining(cause);
  }
}
