package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;

/**
 * A {@link Cluster} that runs one task at a time, on models whose turns the test gives. It has the
 * model {@code default}, and one that is named after each provider.
 */
final class ScriptedStack implements AutoCloseable {
  private static final Pattern EVIDENCE = Pattern.compile("\"\\[(#\\d+)]");

  final Cluster cluster;
  private final Map<Provider, ScriptedServer> models = new EnumMap<>(Provider.class);
  private final Queue<Turn> turns = new ConcurrentLinkedQueue<>();
  private final List<JsonNode> prompts = new CopyOnWriteArrayList<>();
  private int tasks;

  /** A task's report, and what its model was sent. */
  record Run(Report report, List<JsonNode> prompts) {
    /** The results of tools in the last prompt to {@code default}. */
    List<String> results() {
      return prompts
          .getLast()
          .path("messages")
          .valueStream()
          .filter(message -> message.path("role").asText().equals("tool"))
          .map(message -> message.path("content").asText())
          .toList();
    }
  }

  /** {@code config} is muster.yaml without its models. */
  ScriptedStack(Path folder, String config, Map<String, String> variables) {
    var yaml = new StringBuilder(config).append("models:\n");
    for (Provider provider : Provider.values()) {
      var model = new ScriptedServer(provider, this::answer);
      models.put(provider, model);
      yaml.append("  %s: %s\n".formatted(provider, model.config()));
    }
    yaml.append("  default: ").append(models.get(Provider.OPENAI).config());
    Folders.write(folder.resolve("muster.yaml"), yaml.toString());
    var environment = new HashMap<>(variables);
    environment.putAll(ScriptedServer.ENVIRONMENT);
    cluster = Cluster.start(folder, environment);
  }

  /**
   * After the given turns, the model says that it is done. In a call, {@code LAST} stands for the
   * evidence id of the latest result.
   */
  Run run(String agent, Turn... script) {
    turns.clear();
    prompts.clear();
    turns.addAll(List.of(script));
    String id = agent + "-" + ++tasks;
    cluster.publish(
        List.of(TaskRequest.newBuilder().setTaskId(id).setAgent(agent).setGoal("Work.").build()));
    return new Run(cluster.awaitReports(id, 1).getFirst(), List.copyOf(prompts));
  }

  Run succeed(String agent, Turn... script) {
    Run run = run(agent, script);
    assertThat(run.report.getStatus()).as("%s", run.report).isEqualTo(Status.SUCCEEDED);
    return run;
  }

  @Override
  public void close() {
    cluster.close();
    models.values().forEach(ScriptedServer::close);
  }

  private Turn answer(JsonNode prompt) {
    prompts.add(prompt);
    Turn turn = Objects.requireNonNullElse(turns.poll(), Turn.say("Done."));
    List<String> ids =
        EVIDENCE.matcher(prompt.toString()).results().map(id -> id.group(1)).toList();
    if (turn instanceof Turn.Say say && say.calls().size() == 1 && !ids.isEmpty()) {
      var call = say.calls().getFirst();
      return Turn.call(call.name(), call.arguments().replace("LAST", ids.getLast()));
    }
    return turn;
  }
}
