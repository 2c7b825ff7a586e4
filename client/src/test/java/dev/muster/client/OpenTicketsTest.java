package dev.muster.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Repeated;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class OpenTicketsTest {
  private static final Report REPORT = Report.newBuilder().setTaskId("t").setInputHash("h").build();

  private final OpenTickets tickets = new OpenTickets();
  private final Ticket ticket = tickets.open("t", "h");

  @Test
  void newTaskIsAcceptedAndThenReported() {
    answer(new Accepted("agent", null, "h", null));
    assertThat(ticket.accepted()).isCompletedWithValue(true);
    assertThat(ticket.report()).isNotDone();

    answer(REPORT);
    assertThat(ticket.report()).isCompletedWithValue(REPORT);
  }

  @Test
  void finishedTaskGivesItsExistingReport() {
    answer(new Repeated("h", null, REPORT));

    assertThat(ticket.accepted()).isCompletedWithValue(false);
    assertThat(ticket.report()).isCompletedWithValue(REPORT);
  }

  @Test
  void reportOfOtherContentUnderTheSameIdIsNoAnswer() {
    Ticket other = tickets.open("t", "other");

    answer(REPORT);

    assertThat(other.accepted()).isNotDone();
    assertThat(other.report()).isNotDone();
  }

  @Test
  void rejectionFailsOnlyTheRecordThatItNamesEvenIfItArrivesBeforeTheBrokersAnswer() {
    Ticket rival = tickets.open("t", "other");
    ticket.published.complete(sentAt(4));

    tickets.reject(
        Rejection.newBuilder()
            .setTopic("requests")
            .setPartition(0)
            .setOffset(5)
            .setTaskId("t")
            .setMessage("taken")
            .build());
    rival.published.complete(sentAt(5));

    assertThat(ticket.report()).isNotDone();
    assertThat(rival.report().exceptionNow())
        .isInstanceOf(RejectedException.class)
        .hasMessage("taken");
  }

  @Test
  void nobodyIsLeftWaitingWhenTheClientEnds() {
    tickets.failAll(new MusterException("closed", null));

    assertThat(ticket.accepted()).isCompletedExceptionally();
    assertThat(ticket.report()).isCompletedExceptionally();
  }

  private void answer(Object body) {
    tickets.answer(new Event(0L, 0, 0L, "t", "t", null, body, null));
  }

  private static RecordMetadata sentAt(long offset) {
    return new RecordMetadata(new TopicPartition("requests", 0), offset, 0, 0, 0, 0);
  }
}
