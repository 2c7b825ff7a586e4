package dev.muster.scheduler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.streams.Outbox;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.junit.jupiter.api.Test;

class EventRoutingTest {
  @Test
  void onlyARootsReportBringsTheCommitForward() {
    assertThat(callsFor(Report.newBuilder().build(), null, null))
        .containsExactly("send decisions", "commit promptly", "send reports");
    assertThat(callsFor(Report.newBuilder().setParentId("root").build(), null, null))
        .containsExactly("send decisions", "send reports");
  }

  @Test
  void onlyTheHeartbeatOfAWorkerThatHoldsNothingAndStaysIsRoutine() {
    assertThat(callsForBeat(List.of(), false)).containsExactly("routine decisions", "to dispatch");
    assertThat(callsForBeat(List.of(), true)).startsWith("send decisions");
    assertThat(callsForBeat(List.of(new Holding()), false)).startsWith("send decisions");
  }

  private static List<String> callsForBeat(List<Holding> held, boolean draining) {
    var beat = new Command(null, null, new Heartbeat("w", 1L, 0L, held, draining));
    return callsFor(new Pong(1L), new Address("w", 0, 1L), beat);
  }

  private static List<String> callsFor(Object body, Address to, Command cause) {
    var outbox = new NotingOutbox();
    EventRouting.send(new Event(1L, 0, 0L, null, null, to, body, null), cause, outbox);
    return outbox.calls;
  }

  private static final class NotingOutbox implements Outbox {
    final List<String> calls = new ArrayList<>();

    @Override
    public <V extends SpecificRecord> void send(
        Topic<V> topic, String key, V value, Header... headers) {
      calls.add("send " + topic);
    }

    @Override
    public <V extends SpecificRecord> void sendRoutine(Topic<V> topic, String key, V value) {
      calls.add("routine " + topic);
    }

    @Override
    public <V extends SpecificRecord> void sendTo(
        Topic<V> topic, int partition, String key, V value) {
      calls.add("to " + topic);
    }

    @Override
    public void commitPromptly() {
      calls.add("commit promptly");
    }

    @Override
    public void survived(RuntimeException fault) {
      throw fault;
    }
  }
}
