package dev.muster.gateway.erasure;

import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.routes.ServiceName;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;

/** Takes erasures through their steps, the oldest first. */
final class ErasureQueue {
  interface Steps {
    /** Returns once the service has done its part. */
    void await(ServiceName service) throws InterruptedException, ExecutionException;

    /** Removes the artifacts, and records the end. */
    void finish() throws IOException, InterruptedException, ExecutionException;
  }

  private final Map<Long, String> waitingFor = new ConcurrentHashMap<>();
  private final Set<Long> pastServices = new HashSet<>();

  /**
   * An artifact store can refuse for good, as a shared one does. That keeps no later user in the
   * services' stores, and is thrown at the end.
   */
  void work(List<Erasure> unfinished, Function<Erasure, Steps> stepsOf)
      throws IOException, InterruptedException, ExecutionException {
    IOException refusal = null;
    for (Erasure erasure : unfinished) {
      long id = erasure.getId();
      Steps steps = stepsOf.apply(erasure);
      if (!pastServices.contains(id)) {
        for (ServiceName service : ErasureSteps.SERVICES) {
          waitingFor.put(id, service.toString());
          steps.await(service);
        }
        pastServices.add(id);
        waitingFor.put(id, "artifacts");
      }
      try {
        steps.finish();
        pastServices.remove(id);
        waitingFor.remove(id);
      } catch (IOException e) {
        waitingFor.put(id, "artifacts (" + e.getMessage() + ")");
        refusal = e;
      }
    }
    if (refusal != null) {
      throw refusal;
    }
  }

  String waitingFor(Erasure erasure, List<Erasure> unfinished) {
    return waitingFor.getOrDefault(
        erasure.getId(),
        unfinished.indexOf(erasure) > 0 ? "an earlier erasure" : ServiceName.GATEWAY.toString());
  }
}
