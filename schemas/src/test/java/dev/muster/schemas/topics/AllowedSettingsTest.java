package dev.muster.schemas.topics;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class AllowedSettingsTest {
  private static final String IN_SYNC = "min.insync.replicas";
  private static final String LAG = "max.compaction.lag.ms";
  private static final List<NewTopic> PLAN = TopicSetup.plan(Namespace.DEFAULT, 1, (short) 3);

  @Test
  void aClusterThatForbidsNothingGetsThePlan() {
    assertThat(on(Set.of(), Map.of())).isEqualTo(new AllowedSettings(PLAN, List.of(), Set.of()));
  }

  @Test
  void onlyForbiddenSettingsAreLeftOut() {
    AllowedSettings allowed = on(Set.of(IN_SYNC, LAG), Map.of(IN_SYNC, "2"));
    assertThat(allowed.problems()).isEmpty();
    assertThat(allowed.warnings()).singleElement().asString().contains(LAG);
    assertThat(allowed.topics())
        .hasSameSizeAs(PLAN)
        .allSatisfy(
            topic ->
                assertThat(topic.configs())
                    .doesNotContainKeys(IN_SYNC, LAG)
                    .containsKeys("cleanup.policy", "max.message.bytes"));
  }

  @Test
  void aWeakerOrHiddenValueOfTheClustersOwnIsAProblem() {
    assertThat(on(Set.of(IN_SYNC), Map.of(IN_SYNC, "1")).problems())
        .hasSameSizeAs(PLAN)
        .contains("muster.reports needs min.insync.replicas=2, but the cluster would give it 1");
    assertThat(on(Set.of(IN_SYNC), Map.of()).problems()).hasSameSizeAs(PLAN);
    assertThat(on(Set.of("retention.ms"), Map.of("retention.ms", "1000")).problems())
        .contains("muster.erasures needs retention.ms=-1, but the cluster would give it 1000");
  }

  @Test
  void aSettingThatIsAcceptedAndIgnoredIsAProblem() {
    List<NewTopic> one = PLAN.subList(0, 1);
    var ignoring = Map.of(one.getFirst().name(), Map.of(IN_SYNC, "1"));
    assertThat(AllowedSettings.find(one, topics -> ignoring).problems()).hasSize(1);
  }

  @Test
  void aTopicThatIsRefusedForAnotherReasonKeepsItsSettings() {
    assertThat(AllowedSettings.find(PLAN, topics -> Map.of()).topics())
        .containsExactlyInAnyOrderElementsOf(PLAN);
  }

  private static AllowedSettings on(Set<String> forbidden, Map<String, String> defaults) {
    return AllowedSettings.find(
        PLAN,
        topics ->
            topics.stream()
                .filter(topic -> Collections.disjoint(topic.configs().keySet(), forbidden))
                .collect(
                    toMap(
                        NewTopic::name,
                        topic -> {
                          var settings = new HashMap<>(defaults);
                          settings.putAll(topic.configs());
                          return settings;
                        })));
  }
}
