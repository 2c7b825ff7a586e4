package dev.muster.worker.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.IntNode;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Outcome;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.attempt.TimeoutEnforcer;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SessionTest {
  private final List<Command> published = new CopyOnWriteArrayList<>();
  private final AtomicLong now = new AtomicLong();
  private final TimeoutEnforcer timeouts = new TimeoutEnforcer();
  private final AtomicInteger effects = new AtomicInteger();
  private final CountDownLatch hanging = new CountDownLatch(1);
  private final CountDownLatch interrupted = new CountDownLatch(1);
  private final Session session = newSession(published);
  private long sequence;

  private Session newSession(List<Command> commands) {
    Agent agent =
        context -> {
          context.progress(Progress.newBuilder().setSummary("begun").build());
          switch (context.request().getGoal()) {
            case "hang" -> hang();
            case "effect" -> context.declareEffect(Effect.EXTERNAL, null);
            default -> {}
          }
          return Outcome.succeeded(
              "", context.step("work", step -> IntNode.valueOf(effects.incrementAndGet())));
        };
    var resources =
        new WorkerResources(
            Map.of("a", AgentDefinition.of("a", agent)),
            new MemoryArtifacts(),
            Workspace.unnamed(Path.of(".")));
    Join offer =
        Join.newBuilder()
            .setWorkerId("w")
            .setPartition(0)
            .setCapacity(4)
            .setAgents(List.of())
            .build();
    return new Session(offer, resources, new RecordingTransport(commands), timeouts, now::get);
  }

  private void hang() throws InterruptedException {
    hanging.countDown();
    try {
      new CountDownLatch(1).await();
    } finally {
      interrupted.countDown();
    }
  }

  @BeforeEach
  void join() {
    acknowledge(published.getFirst());
  }

  @AfterEach
  void stop() {
    session.killAll("The test is over.");
    timeouts.close();
  }

  private void tell(SpecificRecord body) {
    sequence++;
    session.handle(new Event(sequence, 0, 0L, null, null, null, body, null), sequence);
  }

  private void acknowledge(Command command) {
    tell(new Ack(command.getId(), null, ""));
  }

  private Dispatch dispatch(String goal) {
    Dispatch dispatch =
        LocalRun.dispatch(
            TaskRequest.newBuilder().setTaskId("t").setAgent("a").setGoal(goal).build());
    tell(dispatch);
    return dispatch;
  }

  private List<Command> sent(Class<?> type) {
    return published.stream().filter(command -> type.isInstance(command.getBody())).toList();
  }

  private Command awaitSent(Class<?> type) {
    return await().until(() -> sent(type), commands -> !commands.isEmpty()).getFirst();
  }

  private Heartbeat beat() {
    session.beat();
    return (Heartbeat) sent(Heartbeat.class).getLast().getBody();
  }

  @Test
  void attemptIsHeldAndItsEndResentUntilAcknowledged() {
    dispatch("quick");
    Command end = awaitSent(EndAttempt.class);

    assertThat(beat().getHoldings()).hasSize(1);
    assertThat(sent(EndAttempt.class)).as("silence alone is no reason to resend").hasSize(1);
    tell(new Pong(1L));
    assertThat(sent(EndAttempt.class)).containsExactly(end, end);
    acknowledge(end);

    await().until(session::isIdle);
    assertThat(beat())
        .extracting(Heartbeat::getHoldings, Heartbeat::getPosition)
        .containsExactly(List.of(), sequence);
  }

  @Test
  void joinIsRepeatedAndNoHeartbeatSentUntilItIsAnswered() {
    published.clear();
    Session fresh = newSession(published);

    fresh.beat();

    assertThat(published).hasSize(2).allMatch(command -> command.getBody() instanceof Join);
  }

  @Test
  void heartbeatThatCannotBeSentEndsNoLaterOne() {
    var broken = new AtomicBoolean();
    Session fresh =
        newSession(
            new CopyOnWriteArrayList<>() {
              @Override
              public boolean add(Command command) {
                if (broken.getAndSet(false)) {
                  throw new IllegalStateException("The producer is closed.");
                }
                return published.add(command);
              }
            });
    fresh.handle(new Event(1L, 0, 0L, null, null, null, new Ack("w/1", null, ""), null), 1);
    broken.set(true);

    fresh.beat();
    fresh.beat();

    assertThat(sent(Heartbeat.class)).hasSize(1);
  }

  @Test
  void eventThatComesTwiceIsActedOnOnce() {
    Dispatch dispatch = dispatch("quick");
    acknowledge(awaitSent(EndAttempt.class));
    await().until(session::isIdle);

    session.handle(new Event(2L, 0, 0L, null, null, null, dispatch, null), 2);

    assertThat(session.isIdle()).isTrue();
  }

  @Test
  void progressGoesOutOnceForEachChange() throws InterruptedException {
    dispatch("hang");
    hanging.await();

    assertThat(beat().getHoldings().getFirst().getProgress()).isNotNull();
    assertThat(beat().getHoldings().getFirst().getProgress()).isNull();
  }

  @Test
  void killIsConfirmedWithItsReasonAndTheProgress() throws InterruptedException {
    Dispatch dispatch = dispatch("hang");
    hanging.await();

    tell(new Kill(dispatch.getRef(), Reason.STOPPED));

    EndAttempt end = (EndAttempt) awaitSent(EndAttempt.class).getBody();
    assertThat(((Failure) end.getOutcome()).getReason()).isEqualTo(Reason.STOPPED);
    assertThat(end.getProgress()).isNotNull();
  }

  @Test
  void evictionKillsEveryAttemptAndReportsNothing() throws InterruptedException {
    dispatch("hang");
    hanging.await();

    tell(new Evicted("w", "its lease ran out"));

    interrupted.await();
    await().until(session::isIdle);
    assertThat(session.isOver()).isTrue();
    assertThat(sent(EndAttempt.class)).isEmpty();
  }

  @Test
  void grantThatArrivesAfterAFreezeStartsNothingUntilTheLeaseIsRenewed() {
    Dispatch dispatch = dispatch("effect");
    Command ask = awaitSent(AskPermit.class);
    long stale = beat().getBeat();
    now.addAndGet(Duration.ofSeconds(30).toNanos());

    tell(new Pong(stale));
    acknowledge(ask);
    tell(
        Permit.newBuilder()
            .setRef(dispatch.getRef())
            .setCallKey("attempt")
            .setState(CallState.GRANTED)
            .setBeat(stale)
            .build());

    await().during(Duration.ofMillis(300)).until(() -> effects.get() == 0);
    tell(new Pong(beat().getBeat()));
    awaitSent(EndAttempt.class);
    assertThat(effects).hasValue(1);
  }

  @Test
  void drainingWorkerHandsANewDispatchBack() {
    session.drain();

    dispatch("effect");

    assertThat(((EndAttempt) awaitSent(EndAttempt.class).getBody()).getOutcome())
        .isInstanceOf(Pause.class);
    assertThat(beat().getDraining()).isTrue();
    assertThat(sent(AskPermit.class)).isEmpty();
  }
}
