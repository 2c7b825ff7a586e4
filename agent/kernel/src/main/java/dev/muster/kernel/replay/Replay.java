package dev.muster.kernel.replay;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Prompt;
import dev.muster.kernel.Rerun;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What today's kernel makes of a recorded journal, with no model and no tool.
 *
 * @param rerun whether the agent's code ran again. Only a model agent's can; other journals are
 *     read.
 * @param contexts exactly what the model saw, by step, wherever the recorded hash vouches for it
 * @param differences where this run departs from the recorded one
 */
public record Replay(
    boolean rerun,
    Map<Integer, Prompt> contexts,
    Optional<Report> report,
    List<String> differences) {

  public static Replay of(Recording recording) {
    JsonNode setup = recording.setup().orElse(null);
    if (setup == null) {
      return new Replay(false, Map.of(), recording.report(), List.of());
    }
    Map<String, Prompt> byHash = new HashMap<>();
    var agent = Rerun.asRecorded(recording.request().getAgent(), setup, byHash::put);
    Object outcome =
        LocalRun.replay(recording.entries(), recording.resourcesFor(agent)).getOutcome();

    Map<Integer, Prompt> contexts = new TreeMap<>();
    List<String> differences = new ArrayList<>();
    for (Committed step : recording.steps().stream().filter(Recording::isModelCall).toList()) {
      JsonNode asked = recording.read(step.getStep().getInput());
      Prompt prompt = byHash.get(asked.path("context").asText());
      if (prompt == null) {
        differences.add("Step " + step.getStep().getNumber() + " had another context.");
      } else {
        contexts.put(
            step.getStep().getNumber(),
            new Prompt(
                prompt.system(),
                prompt.tools(),
                prompt.messages(),
                asked.path("max_output").asInt()));
      }
    }
    Optional<Report> report =
        outcome instanceof Report given ? Optional.of(given) : Optional.empty();
    recording
        .report()
        .ifPresent(
            recorded ->
                differences.addAll(
                    report
                        .map(
                            replayed ->
                                compare(
                                    recorded,
                                    withCoverage(replayed, recorded, recording.request())))
                        .orElseGet(
                            () ->
                                List.of(
                                    "There is no report: "
                                        + (outcome instanceof Failure failure
                                            ? failure.getDetail()
                                            : outcome)))));
    return new Replay(true, contexts, report, differences);
  }

  /**
   * The runtime asks the live ledger what a request's tables lack, and a replay cannot ask again.
   */
  private static Report withCoverage(Report replayed, Report recorded, TaskRequest request) {
    boolean addedGaps =
        recorded.getGaps().size() > replayed.getGaps().size()
            && recorded.getGaps().containsAll(replayed.getGaps());
    return request.getTables().isEmpty() || !addedGaps
        ? replayed
        : Report.newBuilder(replayed)
            .setGaps(recorded.getGaps())
            .setStatus(recorded.getStatus())
            .setReason(recorded.getReason())
            .build();
  }

  private static List<String> compare(Report recorded, Report replayed) {
    JsonNode now = PlainJson.toTree(replayed);
    return PlainJson.toTree(recorded)
        .propertyStream()
        .filter(field -> !field.getValue().equals(now.get(field.getKey())))
        .map(
            field ->
                "The report's "
                    + field.getKey()
                    + " was "
                    + field.getValue()
                    + " and is now "
                    + now.get(field.getKey())
                    + ".")
        .toList();
  }
}
