package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import java.nio.file.Path;
import java.util.Map;
import org.apache.kafka.streams.StreamsConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StreamsSettingsTest {
  @ParameterizedTest
  @ValueSource(strings = {"main.consumer.", "consumer."})
  void theUsersInterceptorsRunBeforeTheOneThatTimersRestOn(String prefix) {
    assertThat(mainConsumer(prefix + "interceptor.classes", "a.One,b.Two"))
        .containsEntry("interceptor.classes", "a.One,b.Two," + BatchEnds.class.getName());
  }

  @Test
  void aSettingMeantForOtherConsumersSkipsNoRecords() {
    assertThat(mainConsumer("auto.offset.reset", "latest"))
        .containsEntry("auto.offset.reset", "earliest");
  }

  @ParameterizedTest
  @CsvSource({
    "main.consumer.isolation.level, read_uncommitted",
    "restore.consumer.isolation.level, read_uncommitted",
    "main.consumer.auto.offset.reset, latest",
    "default.timestamp.extractor, org.apache.kafka.streams.processor.WallclockTimestampExtractor",
    "processing.exception.handler, a.Continue"
  })
  void aSettingThatWouldChangeWhatIsAppliedIsRefused(String key, String value) {
    assertThatThrownBy(() -> mainConsumer(key, value))
        .hasMessageStartingWith("the setting " + key + " must stay");
  }

  @Test
  void aThreadThatReplacesTheOnlyOneIsTheSameMemberAndSeveralThreadsAreNot() {
    var service = ServiceSettings.local(Path.of("state"));
    var alone = config(service);
    var several =
        config(
            new ServiceSettings(Path.of("state"), "one", "", 0, Map.of("num.stream.threads", "2")));
    Object first = alone.getMainConsumerConfigs("group", "client", 1).get("group.instance.id");

    assertThat(StreamsSettings.overrides(alone, service).consumer())
        .containsEntry("group.instance.id", first);
    assertThat(StreamsSettings.overrides(several, service).consumer()).isEmpty();
  }

  private static Map<String, Object> mainConsumer(String key, String value) {
    return config(new ServiceSettings(Path.of("state"), "one", "", 0, Map.of(key, value)))
        .getMainConsumerConfigs("group", "client", 1);
  }

  private static StreamsConfig config(ServiceSettings service) {
    var connection =
        new Connection(
            Namespace.DEFAULT,
            Map.of("bootstrap.servers", "127.0.0.1:1"),
            RegistryClient.inMemory());
    return new StreamsConfig(StreamsSettings.of("journal", connection, service));
  }
}
