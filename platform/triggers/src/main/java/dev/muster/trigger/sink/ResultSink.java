package dev.muster.trigger.sink;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Takes the results of one trigger, in order, on one thread of one instance at a time. */
public interface ResultSink extends AutoCloseable {
  /**
   * Delivers a result, within seconds. An {@link InvalidInputException} sends it to {@code
   * rejections}. Any other exception is shown as the trigger's problem, and it is offered again.
   *
   * @param value the report, or what {@code to.value} made of it
   * @param writes takes records to commit with the note that this result is delivered
   * @return false to have it offered again soon, as during a backoff
   */
  boolean offer(TriggerResult result, JsonNode value, List<ProducerRecord<byte[], byte[]>> writes);

  @Override
  default void close() {}
}
