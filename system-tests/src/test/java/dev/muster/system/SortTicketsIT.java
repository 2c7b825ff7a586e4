package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.json.PlainJson;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The README's example, as its own README runs it. */
@Tag("full")
class SortTicketsIT {
  private static final Path EXAMPLE = MusterProcess.CHECKOUT.resolve("examples/sort-tickets");

  @Test
  void sortsByKeywordsAndThenShowsWhatAModelWouldChange(@TempDir Path folder) {
    Result run = muster(folder, "", "run", EXAMPLE).expectExit(0);

    assertThat(run.json())
        .map(record -> record.path("key").asText() + " " + record.at("/value/sorted/team").asText())
        .containsExactlyInAnyOrder(
            "acme billing",
            "acme billing",
            "birch shipping",
            "birch shipping",
            "cobalt technical",
            "cobalt technical",
            "dune other");
    assertThat(run.err()).doesNotContain("WARN", "INFO", "SLF4J", "Exception");

    Turn answer = Turn.say("{\"team\": \"billing\", \"urgent\": false}");
    try (var model = new ScriptedServer(Provider.OPENAI, prompt -> answer)) {
      Path config = EXAMPLE.resolve("muster.yaml");
      List<JsonNode> lines =
          muster(
                  folder,
                  model.url().toString(),
                  "backtest",
                  "tickets",
                  "--since",
                  "1d",
                  "--config",
                  config)
              .expectExit(0)
              .json();

      assertThat(lines.getLast().path("compared").asInt()).isEqualTo(7);
      assertThat(lines.getLast().path("fields"))
          .isEqualTo(PlainJson.parse("{\"output.team\": 5, \"output.urgent\": 2}"));
    }
  }

  @Test
  void theReadmeShowsTheExamplesOwnLines() {
    String readme = Folders.read(MusterProcess.CHECKOUT.resolve("README.md"));
    String shown = readme.split("```yaml\n", 2)[1].split("```", 2)[0];

    assertThat(Folders.read(EXAMPLE.resolve("muster.yaml"))).contains(shown);
  }

  private static Result muster(Path folder, String modelUrl, Object... words) {
    Object[] args =
        Stream.concat(Stream.of(words), Stream.of("--data", "data", "--json")).toArray();
    var variables = Map.of("MODEL_URL", modelUrl, "MODEL_API_KEY", ScriptedServer.KEY);
    try (var process = MusterProcess.start(folder, variables, args)) {
      return process.awaitExit();
    }
  }
}
