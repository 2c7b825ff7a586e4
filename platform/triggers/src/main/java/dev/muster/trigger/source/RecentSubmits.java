package dev.muster.trigger.source;

import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * The commands of a trigger that its progress does not count yet. They show what an instance
 * submitted just before it died, however long ago that was.
 *
 * @param offsets where they lie in {@code admission}, in order
 * @param taken for each partition of the source, the offset after the last record among them
 */
record RecentSubmits(List<Long> offsets, Map<Integer, Long> taken) {
  private static final Duration POLL = Duration.ofMillis(500);

  static RecentSubmits read(TriggerContext context, Trigger trigger, String topicId, long decided) {
    Connection connection = context.connection();
    var found = new RecentSubmits(new ArrayList<>(), new HashMap<>());
    long end = KafkaCalls.endOf(context.admin(), connection.name(Topic.ADMISSION));
    try (var reader = new TopicReader(connection, Topic.ADMISSION)) {
      reader.seek(decided);
      while (reader.position() < end) {
        for (ConsumerRecord<String, byte[]> record : reader.poll(POLL)) {
          if (record.key() != null
              && record.key().startsWith(trigger.idPrefix())
              && connection.decode(Topic.ADMISSION, record).getBody() instanceof Submit submit) {
            found.add(record.offset(), submit.getTrigger(), topicId);
          }
        }
      }
    }
    return found;
  }

  private void add(long offset, @Nullable Triggered triggered, String topicId) {
    offsets.add(offset);
    if (triggered == null || !triggered.getTopicId().equals(topicId)) {
      return;
    }
    Origin source = triggered.getSource();
    if (source != null) {
      taken.merge(source.getPartition(), source.getOffset() + 1, Math::max);
    }
  }
}
