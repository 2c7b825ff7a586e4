package dev.muster.trigger.task;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerStates;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Writes commands straight to {@code admission}, whose one partition keeps their order. No request
 * from outside comes that way, so none can pass for a trigger's. Safe for many threads.
 */
public final class TaskSubmitter implements AutoCloseable {
  private final Connection connection;
  private final TriggerStates states;
  private final Producer<String, byte[]> producer;

  /** Takes settings for its producer. */
  public TaskSubmitter(Connection connection, TriggerStates states, Map<String, ?> settings) {
    this.connection = connection;
    this.states = states;
    this.producer = connection.producer(settings);
  }

  /**
   * Returns each command's offset once all are durable. Submitting one again within a week starts
   * no second task.
   */
  public List<Long> submit(Trigger trigger, List<Submit> commands) {
    // Results are followed from the first progress on, so no task may be older.
    var unused = states.awaitProgress(trigger.name());
    List<Future<RecordMetadata>> writes = new ArrayList<>();
    for (Submit submit : commands) {
      String id = submit.getRequest().getTaskId();
      var write =
          producer.send(connection.record(Topic.ADMISSION, id, new Command(null, null, submit)));
      if (write.isDone()) {
        // One that failed at once must not be overtaken by the next.
        KafkaCalls.await(write);
      }
      writes.add(write);
    }
    return writes.stream().map(write -> KafkaCalls.await(write).offset()).toList();
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
