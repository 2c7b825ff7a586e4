package dev.muster.trigger.source;

import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.request.Rejections;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.format.RecordDecoder;
import dev.muster.trigger.task.TaskMapping;
import dev.muster.trigger.task.TriggerEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What the next records of a source come to: commands, rejections, or nothing. */
final class RecordBatch {
  final List<Submit> commands = new ArrayList<>();
  final List<Rejected> rejected = new ArrayList<>();

  record Rejected(ConsumerRecord<byte[], byte[]> record, Rejection rejection) {}

  private final Trigger trigger;
  private final String topicId;
  private final RecordDecoder decoder;

  RecordBatch(Trigger trigger, String topicId, RecordDecoder decoder) {
    this.trigger = trigger;
    this.topicId = topicId;
    this.decoder = decoder;
  }

  /** A registry outage passes through, and leaves the batch as it was. */
  void add(ConsumerRecord<byte[], byte[]> record) {
    if (record.value() == null) {
      // A tombstone deletes a key, and asks for no work.
      return;
    }
    RefusalCode fault = RefusalCode.UNDECODABLE;
    try {
      TriggerEvent event =
          TriggerEvent.of(
              record, topicId, decoder.decode(record.key(), record.value(), record.headers()));
      fault = RefusalCode.INVALID;
      Optional<TaskRequest> request = TaskMapping.request(trigger, event);
      if (request.isPresent()) {
        fault = RequestCheck.isTooLarge(request.get()) ? RefusalCode.TOO_LARGE : fault;
        commands.add(TaskMapping.command(trigger, event, request.get()));
      }
    } catch (InvalidInputException e) {
      reject(record, fault, String.valueOf(e.getMessage()));
    } catch (RegistryUnavailableException e) {
      throw e;
    } catch (RuntimeException e) {
      // A record that trips the code would trip it again, and hold up all behind it.
      reject(record, RefusalCode.INTERNAL, "it could not be read: " + e);
    }
  }

  private void reject(ConsumerRecord<byte[], byte[]> record, RefusalCode code, String why) {
    var origin = new Origin(record.topic(), record.partition(), record.offset());
    String message = "trigger " + trigger.name() + ": " + why;
    rejected.add(
        new Rejected(record, Rejections.of(origin, record.value(), code, message, Instant.now())));
  }
}
