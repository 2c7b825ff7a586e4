package dev.muster.schemas.topics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.topics.TopicRules.Found;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicRetentionTest {
  @Test
  void everyTopicButThoseWithoutTextHasALimit() {
    Map<String, Optional<Duration>> stays = new HashMap<>();
    TopicSetup.plan(Namespace.DEFAULT, 1, (short) 1)
        .forEach(topic -> stays.put(topic.name(), TopicRetention.stay(topic.configs())));

    assertThat(stays)
        .containsEntry("muster.admission", Optional.of(Duration.parse("P8DT10M")))
        .containsEntry("muster.reports", Optional.of(Duration.parse("P31DT10M")))
        .containsEntry("muster.journal-state-changelog", Optional.of(Duration.parse("P15DT2H10M")));
    stays.values().removeIf(Optional::isPresent);
    assertThat(stays.keySet()).isSubsetOf("muster.erasures", "muster.trigger-state");
  }

  @ParameterizedTest
  @CsvSource({
    "admission, -1, , 7",
    "ledger-changes, -1, , 30",
    "reports, 7, , 30",
    "reports, 90, , ",
    "reports, -1, , ",
    "admission, 90, , ",
    "reports, -1, 10, 10",
    "reports, 30, 365, 365",
    "journal, 7, 365, ",
    "journal, 7, 2, 2",
    "erasures, -1, 2, "
  })
  void onlyARetentionThatIsSetShortensWhatAnOperatorChose(
      String topic, int actualDays, Integer setDays, Integer newDays) {
    String name = "muster." + topic;
    var found = new Found(1, 1, Map.of("retention.ms", actualDays < 0 ? "-1" : ms(actualDays)));

    var changes =
        TopicRetention.changes(
            Namespace.DEFAULT,
            Map.of(name, found),
            Optional.ofNullable(setDays).map(Duration::ofDays),
            false);

    assertThat(changes).containsOnlyKeys(name);
    assertThat(changes.get(name).get("retention.ms"))
        .isEqualTo(newDays == null ? null : ms(newDays));
  }

  @Test
  void oldHistoryStaysUntilAGatewayHasReadIt() {
    var unlimited = new Found(1, 1, Map.of("retention.ms", "-1"));

    var changes =
        TopicRetention.changes(
            Namespace.DEFAULT,
            Map.of(
                "muster.decisions",
                unlimited,
                "muster.reports",
                unlimited,
                "muster.ledger-state-changelog",
                unlimited),
            Optional.of(Duration.ofDays(10)),
            true);

    assertThat(changes.get("muster.decisions")).doesNotContainKey("retention.ms");
    assertThat(changes.get("muster.reports")).containsEntry("retention.ms", ms(10));
  }

  private static String ms(int days) {
    return String.valueOf(Duration.ofDays(days).toMillis());
  }
}
