package dev.muster.worker.connection;

import dev.muster.runtime.attempt.TimeoutEnforcer;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a worker joined: it reads the events addressed to it, beats, and joins anew when evicted.
 */
public final class WorkerConnection {
  private static final Logger LOG = LoggerFactory.getLogger(WorkerConnection.class);
  private static final Duration BEAT = Duration.ofSeconds(2);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration TIME_TO_LEAVE = Duration.ofSeconds(5);
  private static final Duration IDLE_CHECK = Duration.ofMillis(20);

  private final Connection connection;
  private final int partition;
  private final Consumer<String, byte[]> consumer;
  private final KafkaTransport transport;
  private final TimeoutEnforcer timeouts = new TimeoutEnforcer();
  private final ScheduledExecutorService heart =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("muster-heartbeat").factory());
  private final AtomicBoolean leaving = new AtomicBoolean();
  private Join offer;
  private WorkerResources resources;
  private volatile boolean closed;
  private volatile Session session;

  /**
   * Sends the join, and returns without waiting for its answer.
   *
   * @param offer what to join with; its worker id and partition are filled in here
   */
  public WorkerConnection(
      Connection connection, Reads reads, Join offer, WorkerResources resources) {
    this.connection = connection;
    this.resources = resources;
    this.consumer = connection.consumer();
    try {
      this.partition = seekToEndOfOnePartition();
    } catch (RuntimeException e) {
      consumer.close();
      timeouts.close();
      throw e;
    }
    this.offer = Join.newBuilder(offer).setPartition(partition).build();
    this.transport = new KafkaTransport(connection, reads);
    this.session = join();
    Thread.ofPlatform().daemon().name("muster-worker-in").start(this::readAll);
    var unused =
        heart.scheduleWithFixedDelay(
            () -> session.beat(), BEAT.toMillis(), BEAT.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Whether the scheduler is answering this worker. */
  public boolean hasLease() {
    return session.hasLease();
  }

  /**
   * Offers other agents, and waits for the scheduler to take them. Attempts that have begun go on
   * as they are.
   *
   * @throws InvalidInputException if the scheduler refuses, and so keeps the earlier offer
   */
  public void replace(Join next, WorkerResources theirs) throws InterruptedException {
    Join revised = Join.newBuilder(next).setPartition(partition).build();
    while (true) {
      Session asked = session;
      CompletableFuture<Ack> answer = asked.replace(revised, theirs);
      while (!answer.isDone() && session.equals(asked)) {
        Thread.sleep(IDLE_CHECK);
      }
      synchronized (this) {
        // After an eviction, the worker has joined anew with the earlier offer.
        if (session.equals(asked) && !asked.isOver()) {
          if (answer.resultNow().getRefusal() != null) {
            throw new InvalidInputException(
                "The scheduler refused these agents: " + answer.resultNow().getMessage());
          }
          offer = revised;
          resources = theirs;
          return;
        }
      }
      Thread.sleep(IDLE_CHECK);
    }
  }

  /** Whether an attempt has begun with these, or still may. */
  public boolean uses(WorkerResources those) {
    return session.uses(those);
  }

  /** The position is fixed before the join is sent, so that no answer can be missed. */
  private int seekToEndOfOnePartition() {
    String topic = connection.name(Topic.DISPATCH);
    int partitions = consumer.partitionsFor(topic).size();
    if (partitions == 0) {
      throw new InvalidInputException(
          "The topic " + topic + " does not exist. Start the stack first, or check the namespace.");
    }
    var chosen = new TopicPartition(topic, ThreadLocalRandom.current().nextInt(partitions));
    consumer.assign(List.of(chosen));
    consumer.seek(chosen, consumer.endOffsets(List.of(chosen)).getOrDefault(chosen, 0L));
    return chosen.partition();
  }

  private Session join() {
    String id = "w-" + UUID.randomUUID().toString().replace("-", "").substring(0, 12);
    return new Session(
        Join.newBuilder(offer).setWorkerId(id).build(),
        resources,
        transport,
        timeouts,
        System::nanoTime);
  }

  /** Completes with the scheduler's answer to the latest join. */
  public CompletableFuture<Ack> joined() {
    return session.joined();
  }

  private void readAll() {
    try (consumer) {
      while (!closed) {
        try {
          consumer.poll(POLL).forEach(this::handle);
        } catch (WakeupException closing) {
          return;
        } catch (KafkaException e) {
          LOG.warn("Cannot read {}: {}", connection.name(Topic.DISPATCH), e.toString());
          pause(POLL);
        }
      }
    }
  }

  private void handle(ConsumerRecord<String, byte[]> record) {
    while (session.id().equals(record.key()) && !closed) {
      try {
        Event event = connection.decode(Topic.DISPATCH, record);
        Address address = event.getTo();
        session.handle(event, address == null ? 0 : address.getSequence());
        break;
      } catch (RegistryUnavailableException e) {
        LOG.warn("Waiting for the schema registry: {}", e.getMessage());
        pause(POLL);
      } catch (RuntimeException e) {
        // The next heartbeat shows the scheduler whatever this event should have started.
        LOG.error("Skipping the event at offset {}", record.offset(), e);
        break;
      }
    }
    if (session.isOver() && !leaving.get()) {
      synchronized (this) {
        session = join();
      }
    }
  }

  /** Drains: attempts pause at their next step, and those that cannot get time to finish. */
  public void close(Duration drainTime) {
    if (!leaving.compareAndSet(false, true)) {
      return;
    }
    Session last = session;
    last.drain();
    awaitUntil(() -> last.isIdle() || last.isOver(), drainTime);
    last.killAll("The worker shut down.");
    awaitUntil(last::isIdle, TIME_TO_LEAVE);
    if (last.hasLease()) {
      CompletableFuture<Event> left = last.leave();
      awaitUntil(() -> left.isDone() || last.isOver(), TIME_TO_LEAVE);
    }
    closed = true;
    heart.shutdownNow();
    consumer.wakeup();
    timeouts.close();
    transport.close();
  }

  private static void awaitUntil(BooleanSupplier condition, Duration limit) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()
        && System.nanoTime() - began < limit.toNanos()
        && !Thread.currentThread().isInterrupted()) {
      pause(IDLE_CHECK);
    }
  }

  private static void pause(Duration duration) {
    try {
      Thread.sleep(duration);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
