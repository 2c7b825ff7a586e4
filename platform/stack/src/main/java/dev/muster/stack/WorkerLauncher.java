package dev.muster.stack;

import static java.util.Objects.requireNonNull;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.topics.Connection;
import dev.muster.worker.wiring.Worker;
import dev.muster.worker.wiring.WorkerSettings;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts a worker the same way, whether its stack is in this process or elsewhere. */
public final class WorkerLauncher implements ConfigWatch.Follower, AutoCloseable {
  public static final String CONFIG_NAME = "muster.yaml";

  /** Running tasks are tied to it, so it cannot change under them. */
  public static final String WORKSPACE_KEY = "worker.workspace";

  static final List<String> SECTIONS =
      List.of("agents", "tools", "models", "mcp_servers", "plugins", "worker");

  private volatile WorkerSettings worker;
  private @Nullable Worker running;

  /** Checks the file, and starts the servers that its tools come from. */
  public WorkerLauncher(ConfigNode project) {
    worker = WorkerSettings.of(project);
  }

  public Set<String> agents() {
    return worker.agents();
  }

  public Limits limits() {
    return worker.configure().getLimits();
  }

  /** Returns once the scheduler has taken the worker. */
  public void start(Connection connection, URI server, @Nullable String token, Lifetime lifetime)
      throws InterruptedException {
    running = lifetime.add(Worker.start(worker, connection, server, token)).awaitJoined();
  }

  public void start(LocalStack stack) throws InterruptedException {
    start(stack.connection(), stack.server(), stack.token(), stack.lifetime());
  }

  /** Names a limit on an agent that the worker lacks, which is most likely a misspelling. */
  public Optional<String> idleLimit() {
    return limits().getPerAgent().keySet().stream()
        .filter(agent -> !agent.equals("default") && !worker.agents().contains(agent))
        .findFirst()
        .map(agent -> "limits.per_agent: " + Spelling.unknown("agent", agent, worker.agents()));
  }

  @Override
  public List<String> sections() {
    return SECTIONS;
  }

  @Override
  public ConfigWatch.Change prepare(ConfigNode edited) {
    WorkerSettings next = worker.edited(edited);
    return ConfigWatch.Change.of(
        () -> {
          requireNonNull(running).replace(next);
          worker = next;
        },
        next::retire);
  }

  @Override
  public void catchUp() {
    requireNonNull(running).retireUnused();
  }

  /** Whether attempts still run with what an edit has replaced. */
  boolean hasEarlierAttempts() {
    return requireNonNull(running).hasReplaced();
  }

  @Override
  public void close() {
    worker.close();
  }
}
