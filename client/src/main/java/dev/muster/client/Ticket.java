package dev.muster.client;

import dev.muster.schemas.task.Report;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.RecordMetadata;

/**
 * The answers to one submitted request. They fail with {@link RejectedException} if it became no
 * task, and with {@link MusterException} if it could not be published or the client is closed.
 *
 * <p>They complete on the client's own threads, so chain slow work with an {@code Async} method.
 */
public final class Ticket {
  final String taskId;
  final String inputHash;
  final CompletableFuture<RecordMetadata> published = new CompletableFuture<>();
  private final CompletableFuture<Boolean> accepted = new CompletableFuture<>();
  private final CompletableFuture<Report> report = new CompletableFuture<>();

  Ticket(String taskId, String inputHash) {
    this.taskId = taskId;
    this.inputHash = inputHash;
  }

  /** Completes when Kafka holds the request, which then runs whether or not anyone waits. */
  public CompletableFuture<Void> published() {
    return published.thenAccept(position -> {});
  }

  /** Completes when the scheduler has the task: true if it is new, false if it was known. */
  public CompletableFuture<Boolean> accepted() {
    return accepted;
  }

  /** The task's report. Cancelling this gives up the wait; it does not stop the task. */
  public CompletableFuture<Report> report() {
    return report;
  }

  void fail(MusterException failure) {
    published.completeExceptionally(failure);
    accepted.completeExceptionally(failure);
    report.completeExceptionally(failure);
  }
}
