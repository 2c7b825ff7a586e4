package dev.muster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.schemas.json.PlainJson;
import dev.muster.worker.wiring.WorkerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine;

/** Keeps the Compose file and the manifests in step with the commands that they run. */
class DeploymentFilesTest {
  private static final Path DEPLOY = Path.of("../infra/deploy");

  @ParameterizedTest
  @CsvSource({
    "compose.yaml, command",
    "kubernetes/scheduler.yaml, args",
    "kubernetes/stores.yaml, args",
    "kubernetes/gateway.yaml, args",
    "kubernetes/worker.yaml, args"
  })
  void everyCommandLineParses(String file, String key) throws IOException {
    List<JsonNode> lines = new ArrayList<>();
    for (Object document : new Yaml().loadAll(Files.readString(DEPLOY.resolve(file)))) {
      lines.addAll(PlainJson.mapper().valueToTree(document).findValues(key));
    }

    assertThat(lines).isNotEmpty();
    for (JsonNode line : lines) {
      List<String> words = line.valueStream().map(JsonNode::asText).toList();
      var parsed =
          new CommandLine(Commands.neededFor(words).get(words.getFirst()))
              .setCaseInsensitiveEnumValuesAllowed(true)
              .parseArgs(words.stream().skip(1).toArray(String[]::new));
      assertThat(parsed.unmatched()).isEmpty();
    }
  }

  @Test
  void composeRunsTheKafkaThatTheChaosRunDoes() throws IOException {
    String tested = Files.readString(Path.of("../system-tests/kafka/pom.xml"));
    Matcher release = Pattern.compile("kafka_2.13</artifactId>\\s*<version>(.+)<").matcher(tested);

    assertThat(release.find()).isTrue();
    assertThat(Files.readString(DEPLOY.resolve("compose.yaml")))
        .contains("image: apache/kafka:${KAFKA_VERSION:-" + release.group(1) + "}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"muster.yaml", "kubernetes/muster.yaml"})
  void aWorkerAcceptsTheProject(String file, @TempDir Path mounts) throws IOException {
    Files.createFile(mounts.resolve("kafka.properties"));
    Files.createFile(mounts.resolve("registry.properties"));
    String project =
        Files.readString(DEPLOY.resolve(file))
            .replaceAll("/etc/muster/secrets|/data", mounts.toString());
    Path copy = Files.writeString(mounts.resolve("muster.yaml"), project);

    try (var worker = WorkerSettings.of(ConfigFile.read(copy))) {
      assertThat(worker.agents()).contains("host");
      assertThat(ClusterConfig.read(ConfigFile.read(copy)).createTopics()).isFalse();
    }
  }
}
