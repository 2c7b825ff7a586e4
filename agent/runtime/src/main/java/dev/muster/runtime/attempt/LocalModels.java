package dev.muster.runtime.attempt;

import dev.muster.runtime.step.ModelLink;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.ModelHealth;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.ReportModel;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Outages for a task that runs alone: each attempt may probe a model once. */
public final class LocalModels implements ModelLink {
  private final Map<String, Outage> outages = new ConcurrentHashMap<>();
  private final Set<String> answered = ConcurrentHashMap.newKeySet();

  /** The models that are down. */
  public List<Outage> outages() {
    return List.copyOf(outages.values());
  }

  /** Makes a probe of each of them due. */
  public void openProbes() {
    outages.values().forEach(outage -> outage.setProbeOpen(true));
  }

  @Override
  public @Nullable Outage outage(String model) {
    return outages.get(model);
  }

  @Override
  public Future<Ack> askProbe(String model) {
    return CompletableFuture.completedFuture(Ack.newBuilder().build());
  }

  @Override
  public void answered(String model) {
    answered.add(model);
    outages.remove(model);
  }

  @Override
  public Future<Ack> failed(ReportModel.Builder report) {
    String model = report.getModel();
    if (report.getHealth() != ModelHealth.UNREACHABLE) {
      answered.add(model);
    }
    long now = System.currentTimeMillis();
    outages.put(
        model,
        Outage.newBuilder()
            .setModel(model)
            .setName(report.getName())
            .setCause(report.getCause())
            .setHasAnswered(answered.contains(model))
            .setSinceMs(now)
            .setNextProbeMs(now + report.getRetryAfterMs())
            .build());
    return CompletableFuture.completedFuture(Ack.newBuilder().build());
  }
}
