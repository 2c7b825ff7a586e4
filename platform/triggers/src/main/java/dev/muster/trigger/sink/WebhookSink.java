package dev.muster.trigger.sink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.webhook.HookTarget;
import dev.muster.trigger.webhook.HookTarget.Failure;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Posts results one at a time, each until its receiver takes it. */
public final class WebhookSink implements ResultSink {
  private static final Backoff RETRY =
      Backoff.exponential(Duration.ofSeconds(1), Duration.ofMinutes(1));
  private static final Duration LONGEST_PAUSE = Duration.ofHours(1);
  private static final int GONE = 410;

  /** These blame the result, which must not hold up all later ones for ever. */
  private static final Set<Integer> REFUSALS = Set.of(400, 413, 422);

  /** Some receivers also answer so to a wrong secret, which should cost few results. */
  private static final Duration REFUSED_FOR = Duration.ofMinutes(10);

  /** A slower post goes on by itself, so that the trigger's counts stay current. */
  private static final long WAIT_MS = 500;

  private final HookTarget target;
  private final InstantSource clock;
  private String current = "";
  private @Nullable FutureTask<Optional<Failure>> post;
  private int failures;
  private Instant retryAt = Instant.MIN;
  private @Nullable Instant refusedSince;

  public WebhookSink(HookTarget target, InstantSource clock) {
    this.target = target;
    this.clock = clock;
  }

  @Override
  public boolean offer(
      TriggerResult result, JsonNode value, List<ProducerRecord<byte[], byte[]>> writes) {
    String id = id(result);
    // After a rebalance, the post that was under way may be of a result that is long delivered.
    if (!id.equals(current)) {
      close();
      current = id;
      failures = 0;
      refusedSince = null;
    }
    if (clock.instant().isBefore(retryAt)) {
      return false;
    }
    if (post == null) {
      post = new FutureTask<>(() -> target.post(id, value.toString(), headers(result)));
      Thread.startVirtualThread(post);
    }
    Optional<Failure> failure;
    try {
      failure = post.get(WAIT_MS, TimeUnit.MILLISECONDS);
    } catch (TimeoutException stillUnderWay) {
      return false;
    } catch (ExecutionException e) {
      // Only our own messages are known to leave the address out.
      String cause =
          e.getCause() instanceof InvalidInputException own ? own.getMessage() : "cannot be called";
      failure = Optional.of(new Failure(0, String.valueOf(cause), Duration.ZERO));
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
    post = null;
    if (failure.isPresent()) {
      throw failed(failure.get());
    }
    return true;
  }

  @Override
  public void close() {
    if (post != null) {
      post.cancel(true);
      post = null;
    }
  }

  private RuntimeException failed(Failure failure) {
    Instant now = clock.instant();
    String problem = target + ": " + failure.cause();
    if (!REFUSALS.contains(failure.status())) {
      refusedSince = null;
    } else if (refusedSince == null) {
      refusedSince = now;
    } else if (now.isAfter(refusedSince.plus(REFUSED_FOR))) {
      return new InvalidInputException(problem);
    }
    Duration asked = failure.status() == GONE ? LONGEST_PAUSE : failure.pause();
    Duration wait = Collections.max(List.of(asked, RETRY.delay(++failures, now.toEpochMilli())));
    retryAt = now.plus(Collections.min(List.of(wait, LONGEST_PAUSE)));
    return new IllegalStateException(problem);
  }

  /** The same on every try, also by another instance. The standard allows no dot in it. */
  private static String id(TriggerResult result) {
    Report report = result.report();
    String identity =
        report.getTaskId() + " " + report.getAcceptedAt() + " " + report.getGeneration();
    return "msg_" + Hashes.sha256(identity).substring(0, 32);
  }

  private static Map<String, String> headers(TriggerResult result) {
    var headers = new HashMap<>(Map.of(TopicSink.TASK_HEADER, result.report().getTaskId()));
    String traceparent = result.trigger().getTraceparent();
    if (traceparent != null) {
      headers.put(Topic.TRACE_HEADER, traceparent);
    }
    return headers;
  }
}
