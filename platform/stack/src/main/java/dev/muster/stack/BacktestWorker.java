package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import dev.muster.worker.backtest.Backtest;
import dev.muster.worker.wiring.Worker;
import dev.muster.worker.wiring.WorkerSettings;
import java.net.URI;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker in this process that runs one backtest of a trigger, with the agents of one file. */
public final class BacktestWorker {
  private final Trigger trigger;
  private final WorkerSettings settings;
  private final Backtest backtest;

  /** Refuses a trigger that the file lacks, and an agent that cannot be kept from its effects. */
  public BacktestWorker(
      ConfigNode project, String name, Namespace namespace, long mostMicros, Lifetime lifetime) {
    List<Trigger> triggers = TriggersConfig.read(project, namespace);
    List<String> names = triggers.stream().map(Trigger::name).toList();
    if (!names.contains(name)) {
      throw project.get("triggers").error(Spelling.unknown("trigger", name, names));
    }
    this.trigger = triggers.get(names.indexOf(name));
    this.settings = lifetime.add(WorkerSettings.of(project));
    this.backtest = settings.backtest(trigger.task().getAgent(), mostMicros);
  }

  public String runId() {
    return backtest.runId();
  }

  /** What finds the trigger's own tasks in a search. */
  public String label() {
    return Trigger.LABEL + "=" + trigger.name();
  }

  /** Returns once the scheduler has taken the worker. */
  public void start(Connection connection, URI server, @Nullable String token, Lifetime lifetime)
      throws InterruptedException {
    lifetime.add(Worker.start(settings, connection, server, token, backtest)).awaitJoined();
  }

  /** The request that repeats a task, given its journal and then those of its descendants. */
  public TaskRequest repeat(int number, List<Recording> journals) {
    return backtest.repeat(number, trigger.task(), journals);
  }

  /** The calls with effects that a repeat wanted to make, and its original had not made. */
  public List<String> finish(String originalId) {
    return backtest.finish(originalId);
  }

  public long spentMicros() {
    return backtest.costs().micros();
  }

  /** The originals whose repeats the limit on cost has ended. */
  public Set<String> cutShort() {
    return backtest.costs().cutShort();
  }
}
