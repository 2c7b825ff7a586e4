package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.topics.Connection;
import dev.muster.worker.wiring.Worker;
import dev.muster.worker.wiring.WorkerSettings;
import java.net.URI;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts a worker the same way, whether its stack is in this process or elsewhere. */
public final class WorkerLauncher implements AutoCloseable {
  public static final String CONFIG_NAME = "muster.yaml";

  private final WorkerSettings worker;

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
    lifetime.add(Worker.start(worker, connection, server, token)).awaitJoined();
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
  public void close() {
    worker.close();
  }
}
