package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.StepException;
import dev.muster.runtime.memory.MemoryLink;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryReceipt;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;

/**
 * Writes to memory by topic, where the writer's role is believed, and reads it over HTTP.
 *
 * @param commands completes with the command's place in its topic
 */
record StackMemory(
    Function<MemoryCommand, Future<Position>> commands,
    Function<TaskRequest, Future<Position>> requests,
    Reads reads)
    implements MemoryLink {

  @Override
  public Recalled recall(RecallRequest request) throws InterruptedException {
    JsonNode reply =
        reads
            .query(Route.MEMORY_RECALL.path(), PlainJson.toTree(request))
            .orElseThrow(StackMemory::missing);
    return PlainJson.fromReply(reply, Recalled.class);
  }

  @Override
  public MemoryResult send(MemoryCommand command) throws InterruptedException {
    // The user names the partition.
    long offset = await(commands.apply(command)).offset();
    JsonNode receipt =
        read(Urls.with(
                Route.MEMORY_RECEIPT.path(),
                "user",
                command.getUser(),
                "id",
                command.getId(),
                "offset",
                offset))
            .orElseThrow(StackMemory::missing);
    return PlainJson.fromReply(receipt, MemoryReceipt.class).getResults().getFirst();
  }

  @Override
  public Optional<JsonNode> read(String path) throws InterruptedException {
    return reads.find(path);
  }

  @Override
  public void submit(TaskRequest request) throws InterruptedException {
    await(requests.apply(request));
  }

  private static Position await(Future<Position> place) throws InterruptedException {
    try {
      return place.get();
    } catch (ExecutionException e) {
      throw AttemptAbort.failed(
          ErrorClass.TRANSIENT, "Memory could not be written: " + e.getCause());
    }
  }

  private static StepException missing() {
    return new StepException(ErrorClass.CONFIGURATION, "The stack runs no memory service");
  }
}
