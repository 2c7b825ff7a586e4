package dev.muster.schemas.common;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretsTest {
  private static final String TAIL = "a1B2c3D4e5F6g7H8i9J0k1L2";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "use sk-%s here",
        "sk-ant-api03-%s",
        "sk-test_%s",
        "ghp_%s",
        "xoxb-%s",
        "我的密钥是%s",
        "密钥sk-%s。",
        "Authorization: Bearer %s",
        "api_key=%s",
        "\"apiKey\": \"%s\"",
        "The API key for the mail service is %s",
        "postgres://app:%s@db/x",
        "my password is %s",
        "-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----"
      })
  void findsAndRedacts(String form) {
    String text = form.formatted(TAIL);

    assertThat(Secrets.find(text)).isPresent();
    assertThat(Secrets.redact(text)).doesNotContain(TAIL);
    assertThat(Secrets.find(Secrets.redact(text))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "The API key is in the vault",
        "My password is stored in the keychain",
        "The secret is patience",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "task-1234567890123456789012345",
        "sk-learn is a library",
        "http://localhost:8080/users/@ann",
        "The token limit is 200000"
      })
  void leavesOrdinaryTextAlone(String text) {
    assertThat(Secrets.redact(text)).isEqualTo(text);
  }
}
