package dev.muster.cli.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class OAuthSourcesTest {
  private static final String URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
  private static final String FILES = "org.apache.kafka.sasl.oauthbearer.allowed.files";

  @Test
  void namedSourcesAreAllowedUnlessTheOperatorHasAListOfTheirOwn() {
    var system = new Properties();
    system.setProperty(URLS, "https://login.example.org");
    OAuthSources.allow(
        Map.of(
            "sasl.oauthbearer.token.endpoint.url", "https://other.example.org",
            "sasl.oauthbearer.assertion.private.key.file", "key.pem",
            "sasl.oauthbearer.assertion.template.file", "claims.json"),
        system);
    assertThat(system)
        .isEqualTo(Map.of(URLS, "https://login.example.org", FILES, "key.pem,claims.json"));
  }
}
