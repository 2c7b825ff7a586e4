package dev.muster.runtime.memory;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.StepException;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import java.util.List;
import java.util.Optional;

/** The memory service, as a worker reaches it. Every method waits out an outage. */
public interface MemoryLink {
  /** Recalls nothing, and refuses every write. */
  MemoryLink ABSENT =
      new MemoryLink() {
        @Override
        public Recalled recall(RecallRequest request) {
          return new Recalled(List.of(), "", "there is no memory without a stack");
        }

        @Override
        public MemoryResult send(MemoryCommand command) {
          return new MemoryResult(
              Effect.REFUSED, "no_stack", "there is no memory without a stack", "", 0, null);
        }

        @Override
        public Optional<JsonNode> read(String path) {
          return Optional.empty();
        }

        @Override
        public void submit(TaskRequest request) {
          throw new StepException(ErrorClass.CONFIGURATION, "There is no stack to submit to");
        }
      };

  Recalled recall(RecallRequest request) throws InterruptedException;

  /** Publishes a command with one result, and waits for that. */
  MemoryResult send(MemoryCommand command) throws InterruptedException;

  /** Reads a path from the route catalogue; empty if there is no such thing. */
  Optional<JsonNode> read(String path) throws InterruptedException;

  /** Publishes a task that is no part of the caller's run. */
  void submit(TaskRequest request) throws InterruptedException;
}
