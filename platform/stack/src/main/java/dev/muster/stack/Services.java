package dev.muster.stack;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.kit.HealthCheck;
import dev.muster.schemas.routes.ServiceName;
import io.micronaut.context.ApplicationContext;
import io.micronaut.context.ApplicationContextBuilder;
import io.micronaut.inject.qualifiers.Qualifiers;
import io.micronaut.runtime.server.EmbeddedServer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** The services of one process: one Micronaut context, on one port. */
public final class Services implements AutoCloseable {
  private static final long READY_POLL_MILLIS = 10;

  private final ApplicationContext context;
  private final Launch launch;
  private final List<HealthCheck> checks;

  private Services(ApplicationContext context, Launch launch) {
    this.context = context;
    this.launch = launch;
    this.checks =
        context.getBeansOfType(HealthCheck.class).stream()
            .filter(check -> !(check instanceof Launch))
            .toList();
  }

  /** Returns once the port is open. The process is unhealthy until {@link #declareReady}. */
  static Services start(
      Collection<ServiceName> roles, Map<String, Object> settings, Object... singletons) {
    var properties = new HashMap<>(settings);
    roles.forEach(role -> properties.put("muster.roles." + role, true));
    var launch = new Launch();
    var beans = new ArrayList<>(List.of(singletons));
    beans.add(launch);
    ApplicationContext context =
        builder().properties(properties).singletons(beans.toArray()).build();
    try {
      context.start().getBean(EmbeddedServer.class).start();
      return new Services(context, launch);
    } catch (RuntimeException e) {
      context.close();
      throw e;
    }
  }

  /** Finds and loads the definitions of the beans, and makes none. */
  static void preload() {
    var unused = builder().build().getEnvironment();
  }

  private static ApplicationContextBuilder builder() {
    return ApplicationContext.builder()
        .banner(false)
        // Guessing the environment probes the host, and the working directory is the user's.
        .deduceEnvironment(false)
        .overrideConfigLocations("classpath:/");
  }

  /** Waits until every service has its partitions and its state, which has no fixed limit. */
  void awaitRunning() throws InterruptedException {
    while (checks.stream().anyMatch(check -> check.problem().isPresent())) {
      failIfBroken();
      Thread.sleep(READY_POLL_MILLIS);
    }
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  /** Shows its warnings in {@code /health}. */
  public void report(HealthCheck check) {
    context.registerSingleton(HealthCheck.class, check, Qualifiers.byName(check.name()), false);
  }

  /** Lets health checks pass. */
  public void declareReady() {
    launch.finished = true;
  }

  /** Gives the result of {@code work}, which would wait for ever on a service that has broken. */
  public int supervise(Callable<Integer> work) throws ExecutionException, InterruptedException {
    var result = new FutureTask<>(work);
    Thread.ofPlatform().name("muster-command").daemon().start(result);
    while (true) {
      try {
        return result.get(1, SECONDS);
      } catch (TimeoutException stillWorking) {
        failIfBroken();
      }
    }
  }

  @Override
  public void close() {
    checks.forEach(HealthCheck::beginClosing);
    context.close();
  }

  private void failIfBroken() {
    for (HealthCheck check : checks) {
      if (!check.isAlive()) {
        throw new IllegalStateException(
            "The " + check.name() + " service has " + check.problem().orElse("stopped"));
      }
    }
  }

  /** Covers the steps after the services start: applying limits, and the worker's joining. */
  private static final class Launch implements HealthCheck {
    private volatile boolean finished;

    @Override
    public String name() {
      return "launch";
    }

    @Override
    public Optional<String> problem() {
      return finished ? Optional.empty() : Optional.of("starting");
    }
  }
}
