package dev.muster.scheduler;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.util.List;

/** The commands that tests of the scheduler's shell send. */
public final class Commands {
  public static final String WORKER = "worker";

  private static final Report SUCCESS = Report.newBuilder().setStatus(Status.SUCCEEDED).build();

  private Commands() {}

  public static TaskRequest request(String id) {
    return TaskRequest.newBuilder().setTaskId(id).setAgent("agent").setGoal("Do it.").build();
  }

  public static Command of(Object body) {
    return new Command(null, null, body);
  }

  public static Command submit(String id) {
    return of(RequestCheck.check(request(id)));
  }

  public static Command join(int partition, int capacity) {
    List<AgentOffer> agents = List.of(new AgentOffer("agent", null));
    Join.Builder join = Join.newBuilder().setWorkerId(WORKER).setAgents(agents);
    return new Command("join", null, join.setPartition(partition).setCapacity(capacity).build());
  }

  public static Command slots(int slots) {
    return of(new Configure(Limits.newBuilder().setSlots(slots).build()));
  }

  public static Command succeed(AttemptRef ref, String inputHash) {
    EndAttempt end =
        EndAttempt.newBuilder()
            .setWorkerId(WORKER)
            .setRef(ref)
            .setInputHash(inputHash)
            .setUsage(Usage.newBuilder().build())
            .setOutcome(SUCCESS)
            .build();
    return new Command("end-" + ref.getTaskId(), null, end);
  }
}
