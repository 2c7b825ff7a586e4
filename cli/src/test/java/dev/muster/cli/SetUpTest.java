package dev.muster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code init}, {@code doctor}, {@code topics} and {@code serve} do without a cluster. */
class SetUpTest {
  @TempDir Path folder;

  @Test
  void initWritesAProjectThatDoctorAccepts() {
    Path project = folder.resolve("new/project");

    assertThat(Printed.byMuster("init", project.toString()).exitCode()).isZero();
    assertThat(Printed.byMuster("doctor", "--config", project + "/muster.yaml").out())
        .containsPattern("ok +config .* offers .*count");
  }

  @ParameterizedTest
  @CsvSource({
    "task.yaml, 'agent: count', 'agent: cuont'",
    "muster.yaml, 'slots: 4', 'per_agent: {cuont: 1}'"
  })
  void runNamesAMisspelledAgentBeforeItStarts(String name, String right, String wrong)
      throws IOException {
    Printed.byMuster("init", folder.toString());
    Path file = folder.resolve(name);
    Files.writeString(file, Files.readString(file).replace(right, wrong));

    Printed printed = Printed.byMuster("run", folder.toString());

    assertThat(printed.exitCode()).isEqualTo(2);
    assertThat(printed.err()).contains("'cuont'; did you mean 'count'?");
    assertThat(folder.resolve(".muster/kafka")).doesNotExist();
  }

  @Test
  void initOverwritesNothing() throws IOException {
    Path mine = Files.writeString(folder.resolve("task.yaml"), "mine");

    Printed printed = Printed.byMuster("init", folder.toString());

    assertThat(printed.exitCode()).isEqualTo(2);
    assertThat(printed.err()).contains("task.yaml exists");
    assertThat(mine).hasContent("mine");
    assertThat(folder.resolve("muster.yaml")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "agnets: {}                                      | config    | 'agents'",
        "kafka: {bootstrap_servers: '127.0.0.1:1'}       | kafka     | --schema-registry-url",
        "artifacts: {s3: {bucket: b}}                    | artifacts | region: is required",
        "artifacts: {s3: {bucket: b, regoin: r}}         | artifacts | 'region'",
        "models: {m: {provider: openai, nmae: m}}        | config    | nmae",
        "triggers: {t: {topic: a, task: {agent: a, goal: g}, when: nothing}} | config | triggers.t.when",
        "memory: {embeder: {}}                           | config    | embeder",
        "artifacts: {folder: a, s3: {bucket: b}}         | artifacts | not both",
      })
  void doctorNamesWhatIsWrong(String yaml, String check, String cause) throws IOException {
    Path file = Files.writeString(folder.resolve("muster.yaml"), yaml);

    Printed printed = Printed.byMuster("doctor", "--config", file.toString());

    assertThat(printed.exitCode()).isEqualTo(1);
    assertThat(printed.out()).containsPattern("failed +" + check).contains(cause);
  }

  @Test
  void doctorNamesATriggersMisspelledAgent() throws IOException {
    Printed.byMuster("init", folder.toString());
    Path file = folder.resolve("muster.yaml");
    String trigger = "\ntriggers: {t: {topic: a, task: {agent: cuont, goal: g}}}";
    Files.writeString(file, Files.readString(file) + trigger);

    assertThat(Printed.byMuster("doctor", "--config", file.toString()).out())
        .containsPattern("warning +triggers +triggers.t.task: .*did you mean 'count'");
  }

  @Test
  void thePlanStaysInsideItsNamespaceAndNeedsNoRightToCreate() {
    List<JsonNode> plan = plan("--namespace=team --partitions=4 --principal=services=User:CN=svc");

    assertThat(plan).allSatisfy(line -> assertThat(line.path("name").asText()).startsWith("team."));
    assertThat(plan)
        .filteredOn(line -> line.path("partitions").asInt() == 1)
        .map(line -> line.path("name").asText().substring("team.".length()))
        .containsExactly(
            "control",
            "admission",
            "decisions",
            "snapshots",
            "erasures",
            "trigger-state",
            "webhook-calls",
            "scheduler-state-changelog",
            "index-state-changelog");
    assertThat(plan)
        .filteredOn(line -> line.has("operation"))
        .doesNotHaveDuplicates()
        .map(line -> line.path("operation").asText())
        .containsOnly("READ", "WRITE", "DESCRIBE", "DESCRIBE_CONFIGS");
    assertThat(plan)
        .filteredOn(line -> line.path("name").asText().equals("team.reports"))
        .filteredOn(line -> line.path("operation").asText().equals("WRITE"))
        .map(line -> line.path("principal").asText())
        .containsExactly("User:CN=svc");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "topics plan --principal=wroker=User:w           | 'worker'",
        "topics plan --principal=worker=w                | User:NAME",
        "topics plan --partitions=0                      | at least 1",
        "topics plan --namespace=a.b                     | the namespace",
        "topics apply                                    | --bootstrap-servers",
        "serve ledger --peer=memory=http://127.0.0.1:1   | tells a gateway",
        "serve gateway ledger --peer=ledger=http://127.0.0.1:1 | serves ledger",
        "serve gateway --peer=ledger=127.0.0.1:1         | needs a URL",
        "serve ledger --advertised-url=somewhere         | needs a URL",
      })
  void aBadOptionIsNamed(String command, String cause) {
    Printed printed = Printed.byMuster(command.split(" "));

    assertThat(printed.exitCode()).isEqualTo(2);
    assertThat(printed.err()).contains(cause);
  }

  private static List<JsonNode> plan(String options) {
    String[] args = ("topics plan --json " + options).split(" ");
    return Printed.byMuster(args).out().lines().map(PlainJson::parse).toList();
  }
}
