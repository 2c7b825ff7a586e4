package dev.muster.gateway.control;

import dev.muster.client.Internal;
import dev.muster.client.MusterClient;
import dev.muster.client.MusterException;
import dev.muster.client.Subscription;
import dev.muster.client.Ticket;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;

/**
 * The gateway's way to the scheduler. It connects at the first write, so a stack that gets none
 * does not read every decision for nothing.
 */
public final class SchedulerLink implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Connection connection;
  private final Map<String, CompletableFuture<Event>> awaited = new ConcurrentHashMap<>();
  private @Nullable Clients clients;

  public SchedulerLink(Connection connection) {
    this.connection = connection;
  }

  Ticket submit(TaskRequest request, @Nullable String traceparent) {
    return clients().requests.submit(request, traceparent);
  }

  /** Publishes an operator's command, and gives the event that holds its {@link Ack}. */
  CompletableFuture<Event> send(Command command) {
    String id = Objects.requireNonNull(command.getId());
    Producer<String, byte[]> producer = clients().control;
    var record = connection.record(Topic.CONTROL, id, command);
    CompletableFuture<Event> receipt =
        awaited.computeIfAbsent(id, key -> new CompletableFuture<>());
    var unusedTimer =
        receipt
            .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
            .whenComplete((event, failure) -> awaited.remove(id, receipt));
    var unused =
        producer.send(
            record,
            (position, failure) -> {
              if (failure != null) {
                receipt.completeExceptionally(failure);
              }
            });
    return receipt;
  }

  @Override
  public synchronized void close() {
    if (clients != null) {
      clients.control.close(Duration.ofSeconds(1));
      clients.requests.close();
      clients = null;
    }
  }

  private synchronized Clients clients() {
    if (clients != null && !clients.receipts.ended().isDone()) {
      return clients;
    }
    close();
    try {
      MusterClient requests = Internal.connect(connection);
      clients =
          new Clients(
              requests,
              Internal.followDecisions(requests, awaited.keySet(), this::note),
              connection.producer());
      return clients;
    } catch (MusterException e) {
      throw ApiException.unavailable("Kafka cannot be reached: " + e.getCause());
    }
  }

  private void note(Event event) {
    if (event.getBody() instanceof Ack ack && ack.getCommandId() != null) {
      CompletableFuture<Event> receipt = awaited.remove(ack.getCommandId());
      if (receipt != null) {
        receipt.complete(event);
      }
    }
  }

  private record Clients(
      MusterClient requests, Subscription receipts, Producer<String, byte[]> control) {}
}
