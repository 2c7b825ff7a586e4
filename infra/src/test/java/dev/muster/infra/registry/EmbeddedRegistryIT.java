package dev.muster.infra.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.infra.EmbeddedKafka;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.nio.file.Path;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedRegistryIT {
  private static final String SERVER = "http://127.0.0.1:7700";

  @Test
  void schemasAndLevelsSurviveARestartOnOtherPorts(@TempDir Path folder) {
    Schema thing = SchemaBuilder.record("Thing").fields().requiredString("id").endRecord();
    Schema emptied = SchemaBuilder.record("Thing").fields().endRecord();
    int id;
    try (var kafka = EmbeddedKafka.start(folder, 0);
        var registry = new EmbeddedRegistry(kafka.bootstrapServers(), SERVER)) {
      registry.protect("things-value", "FULL_TRANSITIVE");
      id = registry.idOf("things-value", thing);
    }

    try (var kafka = EmbeddedKafka.start(folder, 0);
        var registry = new EmbeddedRegistry(kafka.bootstrapServers(), SERVER)) {
      assertThat(registry.source("things-value", id).avro()).isEqualTo(thing);
      assertThat(registry.idOf("others-value", emptied)).isGreaterThan(id);
      assertThatThrownBy(() -> registry.idOf("things-value", emptied))
          .isInstanceOf(UnusableSchemaException.class)
          .hasMessageContaining("FULL_TRANSITIVE");

      registry.keepLatest("requests-value", thing);
      assertThat(registry.idOf("requests-value", emptied)).isGreaterThan(id);
      var latest = List.of("subjects", "requests-value", "versions", "latest");
      assertThat(registry.answer("GET", latest, "").path("id").asInt()).isEqualTo(id);
    }
  }
}
