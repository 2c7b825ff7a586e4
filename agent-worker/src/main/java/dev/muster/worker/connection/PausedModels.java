package dev.muster.worker.connection;

import dev.muster.runtime.step.ModelLink;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AskProbe;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.ModelHealth;
import dev.muster.schemas.admission.ModelsPaused;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.ReportModel;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The models that the scheduler last said are paused, for all of a worker's attempts. */
final class PausedModels {
  private final String workerId;
  private final PendingCommands outbox;
  private final Set<String> knownToAnswer = ConcurrentHashMap.newKeySet();
  private volatile Map<String, Outage> outages = Map.of();

  PausedModels(String workerId, PendingCommands outbox) {
    this.workerId = workerId;
    this.outbox = outbox;
  }

  void update(ModelsPaused paused) {
    outages = paused.getOutages().stream().collect(Collectors.toMap(Outage::getModel, o -> o));
  }

  ModelLink linkFor(AttemptRef ref) {
    return new ModelLink() {
      @Override
      public @Nullable Outage outage(String model) {
        return outages.get(model);
      }

      @Override
      public Future<Ack> askProbe(String model) {
        return outbox.ask(new AskProbe(workerId, ref, model));
      }

      @Override
      public void answered(String model) {
        if (knownToAnswer.add(model) || outages.containsKey(model)) {
          var unused =
              outbox.ask(new ReportModel(workerId, ref, model, "", ModelHealth.HEALTHY, "", 0L));
        }
      }

      @Override
      public Future<Ack> failed(ReportModel.Builder report) {
        // The scheduler announces the pause ahead of its answer.
        return outbox.ask(report.setWorkerId(workerId).setRef(ref).build());
      }
    };
  }
}
