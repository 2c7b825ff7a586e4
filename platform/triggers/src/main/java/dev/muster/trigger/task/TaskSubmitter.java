package dev.muster.trigger.task;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerStates;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * Writes commands straight to {@code admission}, whose one partition keeps their order. No request
 * from outside comes that way, so none can pass for a trigger's. For one thread.
 */
public final class TaskSubmitter implements AutoCloseable {
  private final Connection connection;
  private final TriggerStates states;
  private final Producer<String, byte[]> producer;

  /** The admission offsets of commands that the trigger's progress does not count yet. */
  private final Deque<Long> uncounted = new ArrayDeque<>();

  public TaskSubmitter(Connection connection, TriggerStates states) {
    this.connection = connection;
    this.states = states;
    // A command that timed out could be overtaken by the next, and leave a gap.
    this.producer =
        connection.producer(Map.of(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, Integer.MAX_VALUE));
  }

  /** Goes on after the commands at these offsets, which whoever came before has written. */
  public void takeOver(List<Long> offsets) {
    uncounted.clear();
    uncounted.addAll(offsets);
  }

  /** How many commands are on their way, and so are missing from that progress. */
  public int uncounted(TriggerProgress progress) {
    while (!uncounted.isEmpty() && uncounted.getFirst() <= progress.getDecided()) {
      uncounted.removeFirst();
    }
    return uncounted.size();
  }

  /** Returns once all are durable. Submitting one again within a week starts no second task. */
  public void submit(Trigger trigger, List<Submit> commands) {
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
    writes.forEach(write -> uncounted.add(KafkaCalls.await(write).offset()));
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
