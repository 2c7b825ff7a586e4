package dev.muster.schemas.topics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.TopicRules.Found;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class TopicsTest {
  @Test
  void namespacePrefixesTopicsAndSubjects() {
    assertThat(Namespace.DEFAULT.topic(Topic.REQUESTS)).isEqualTo("muster.requests");
    assertThat(new Namespace("ops").subject(Topic.REPORTS)).isEqualTo("ops.reports-value");
    assertThatThrownBy(() -> new Namespace("muster.b")).hasMessageContaining("'muster.b' must be");
  }

  @Test
  void topicIsFoundWithOrWithoutItsNamespace() {
    assertThat(Topic.named("ops.reports")).isSameAs(Topic.named("reports"));
    assertThatThrownBy(() -> Topic.named("report")).hasMessageContaining("did you mean 'reports'");
  }

  @Test
  void topicsAsTheyAreCreatedPassTheCheck() {
    assertThat(Topic.all())
        .allSatisfy(
            topic ->
                assertThat(TopicRules.problems(topic, 1, topic.settings(), Topic.RETENTION))
                    .isEmpty());
  }

  @Test
  void deltasAreKeptBrieflyAndALoneBrokerDoesNotFlushThem() {
    Function<Integer, Map<String, String>> settings =
        replicas ->
            TopicSetup.plan(Namespace.DEFAULT, 1, replicas.shortValue()).stream()
                .filter(topic -> topic.name().equals("muster.deltas"))
                .findFirst()
                .orElseThrow()
                .configs();

    assertThat(settings.apply(1))
        .containsEntry("retention.ms", "3600000")
        .containsEntry("flush.messages", String.valueOf(Long.MAX_VALUE));
    assertThat(settings.apply(3)).doesNotContainKey("flush.messages");
  }

  @Test
  void checkNamesEverySettingThatWouldLoseDataOrOrder() {
    Map<String, String> wrong =
        Map.of(
            "cleanup.policy", "compact,delete",
            "message.timestamp.type", "CreateTime",
            "max.message.bytes", "1000",
            "retention.ms", "60000",
            "segment.ms", "1");

    assertThat(TopicRules.problems(Topic.ADMISSION, 3, wrong, Topic.RETENTION))
        .map(problem -> problem.substring(0, problem.indexOf(", but")))
        .containsExactly(
            "has 3 partitions",
            "has cleanup.policy=compact,delete",
            "has max.message.bytes=1000",
            "has message.timestamp.type=CreateTime",
            "has retention.ms=60000");
    assertThat(TopicRules.problems(Topic.REQUESTS, 3, wrong, Topic.RETENTION)).hasSize(3);
  }

  @Test
  void aChangelogMustBeCompactedAndMirrorItsInput() {
    var topics =
        Map.of(
            "muster.journal", new Found(4, 3, Topic.JOURNAL.settings()),
            "muster.journal-state-changelog",
                new Found(1, 3, Map.of("cleanup.policy", "delete", "delete.retention.ms", "60000")),
            "muster.ledger-state-changelog", new Found(2, 3, Changelog.SETTINGS));

    assertThat(TopicRules.problems(Namespace.DEFAULT, topics, Topic.RETENTION))
        .map(problem -> problem.substring(0, problem.indexOf(", but")))
        .containsExactly(
            "muster.journal-state-changelog has 1 partitions",
            "muster.journal-state-changelog has cleanup.policy=delete",
            "muster.journal-state-changelog has delete.retention.ms=60000");
  }

  @Test
  void risksNameTheTopicsThatCouldLoseRecords() {
    var topics =
        Map.of(
            "safe", new Found(1, 3, Map.of("min.insync.replicas", "2")),
            "alone", new Found(1, 1, Map.of("min.insync.replicas", "1")),
            "lax", new Found(1, 3, Map.of("min.insync.replicas", "1")));

    assertThat(TopicRules.risks(topics))
        .map(risk -> risk.replaceAll(",.*:", ":"))
        .containsExactly("min.insync.replicas=1: lax", "one replica: alone");
  }

  @Test
  void settingThatWouldBreakAGuaranteeIsRefused() {
    assertThatThrownBy(
            () -> new Connection(Namespace.DEFAULT, Map.of("acks", "1"), RegistryClient.inMemory()))
        .hasMessage("the Kafka setting acks must stay all");
  }
}
