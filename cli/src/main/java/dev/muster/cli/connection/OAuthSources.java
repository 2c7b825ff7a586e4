package dev.muster.cli.connection;

import static org.apache.kafka.common.config.SaslConfigs.SASL_OAUTHBEARER_ASSERTION_FILE;
import static org.apache.kafka.common.config.SaslConfigs.SASL_OAUTHBEARER_ASSERTION_PRIVATE_KEY_FILE;
import static org.apache.kafka.common.config.SaslConfigs.SASL_OAUTHBEARER_ASSERTION_TEMPLATE_FILE;
import static org.apache.kafka.common.config.SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL;

import java.util.List;
import java.util.Map;
import java.util.Properties;

/**
 * Kafka's client takes tokens and keys only from addresses and files that a system property lists,
 * in case its settings come from someone else. Here they come from whoever starts the process.
 */
final class OAuthSources {
  private static final Map<String, List<String>> SETTINGS_BY_PROPERTY =
      Map.of(
          "org.apache.kafka.sasl.oauthbearer.allowed.urls",
          List.of(SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL),
          "org.apache.kafka.sasl.oauthbearer.allowed.files",
          List.of(
              SASL_OAUTHBEARER_ASSERTION_FILE,
              SASL_OAUTHBEARER_ASSERTION_PRIVATE_KEY_FILE,
              SASL_OAUTHBEARER_ASSERTION_TEMPLATE_FILE));

  private OAuthSources() {}

  /** Lists those that the settings name. A list that the operator has given stays as it is. */
  static void allow(Map<String, String> kafka, Properties system) {
    SETTINGS_BY_PROPERTY.forEach(
        (property, settings) -> {
          List<String> named =
              settings.stream().filter(kafka::containsKey).map(kafka::get).toList();
          if (!named.isEmpty()) {
            system.putIfAbsent(property, String.join(",", named));
          }
        });
  }
}
