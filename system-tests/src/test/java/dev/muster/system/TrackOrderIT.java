package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class TrackOrderIT {
  @Test
  void theExamplesToolFindsTheOrderAndTheAnswerCitesIt(@TempDir Path data) {
    try (var model =
            ScriptedServer.playing(
                Provider.OPENAI,
                Turn.call("find_order", "{'order_number':1043}"),
                Turn.say("It arrives on Thursday [#3]."));
        var run =
            MusterProcess.start(
                MusterProcess.CHECKOUT,
                Map.of("MODEL_URL", model.url().toString(), "MODEL_API_KEY", ScriptedServer.KEY),
                "run",
                "examples/track-order",
                "--data",
                data,
                "--json")) {
      JsonNode report = run.awaitExit().expectExit(0).json().getFirst();

      assertThat(report.path("output").asText()).isEqualTo("It arrives on Thursday.");
      assertThat(report.at("/facts/0/raw").asText()).contains("Leipzig", "Thursday");
    }
  }
}
