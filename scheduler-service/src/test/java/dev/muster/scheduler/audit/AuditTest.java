package dev.muster.scheduler.audit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.MemoryStore;
import dev.muster.scheduler.Commands;
import dev.muster.scheduler.admission.Admission;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;

class AuditTest {
  private final Connection connection =
      new Connection(Namespace.DEFAULT, Map.of(), RegistryClient.inMemory());
  private final List<Command> commands =
      List.of(Commands.join(0, 2), Commands.submit("a"), Commands.submit("b"));
  private final List<Event> decisions = new ArrayList<>();

  AuditTest() {
    Admission admission = new Admission(new MemoryStore());
    for (int offset = 0; offset < commands.size(); offset++) {
      admission.handle(offset, ConsumerRecord.NO_TIMESTAMP, commands.get(offset)).stream()
          .map(event -> Event.newBuilder(event).build())
          .forEach(decisions::add);
    }
  }

  @Test
  void faithfulRecordIsReproduced() {
    assertThat(audit()).isEqualTo(new Audit.Result(upTo(2), false, 3, decisions.size(), 0, null));
  }

  @Test
  void alteredDecisionIsNamedByOffsetAndField() {
    ((Dispatch) decisions.getLast().getBody()).getRequest().setGoal("Pay me.");

    assertThat(difference().offset()).isEqualTo(decisions.size() - 1);
    assertThat(difference().summary())
        .isEqualTo("body.request.goal was recorded as 'Pay me.', but the replay gives 'Do it.'");
  }

  @Test
  void addedDecisionIsFound() {
    decisions.add(decisions.getLast());

    assertThat(difference().summary()).isEqualTo("no command accounts for this record");
  }

  @Test
  void removedDecisionIsFound() {
    decisions.removeLast();

    assertThat(difference().summary()).contains("missing");
  }

  @Test
  void commandsThatAreNotDecidedYetAreNoDifference() {
    decisions.removeIf(event -> event.getOffset() == 2);

    assertThat(audit()).isEqualTo(new Audit.Result(upTo(1), false, 3, decisions.size(), 2, null));
  }

  private static Audit.Range upTo(long offset) {
    return new Audit.Range(0, Instant.EPOCH, offset, Instant.EPOCH);
  }

  private Difference difference() {
    return requireNonNull(audit().difference());
  }

  private Audit.Result audit() {
    return new Audit(
            connection,
            new StartingPoint(0, new MemoryStore(), false),
            records(Topic.ADMISSION, commands))
        .compare(records(Topic.DECISIONS, decisions), false);
  }

  private <V extends SpecificRecord> Iterator<ConsumerRecord<String, byte[]>> records(
      Topic<V> topic, List<V> values) {
    var serde = connection.serde(topic);
    return IntStream.range(0, values.size())
        .mapToObj(at -> new ConsumerRecord<>(topic.name(), 0, at, "", serde.encode(values.get(at))))
        .iterator();
  }
}
