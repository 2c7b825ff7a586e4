package dev.muster.schemas.topics;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.task.Report;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells which records of a topic belong to an erased user. Kafka cannot remove them one by one, so
 * whoever shows a topic's past leaves them out until retention has.
 */
public final class ErasedRecords {
  private static final Duration POLL = Duration.ofMillis(200);

  private record Mark(long erasure, long incarnation, int inputHash) {}

  /** By the start of the hash of the task's id. */
  private final Map<Long, List<Mark>> marks = new HashMap<>();

  private final Map<Long, Erasure> byId = new HashMap<>();
  private final Map<String, Erasure> latestOfUser = new HashMap<>();

  /** The erasures so far. */
  public static ErasedRecords read(Connection connection) {
    var erased = new ErasedRecords();
    try (var reader = new TopicReader(connection, Topic.ERASURES)) {
      reader.seek(0);
      while (!reader.isCaughtUp()) {
        reader.poll(POLL).forEach(record -> erased.add(connection.decode(Topic.ERASURES, record)));
      }
    }
    return erased;
  }

  public synchronized void add(ErasureEntry entry) {
    if (entry.getBody() instanceof Erasure erasure) {
      byId.put(erasure.getId(), erasure);
      latestOfUser.put(erasure.getUserHash(), erasure);
    } else if (entry.getBody() instanceof Erased found) {
      for (ErasedTask task : found.getTasks()) {
        var mark =
            new Mark(found.getErasureId(), task.getIncarnation(), task.getInputHash().hashCode());
        List<Mark> ofId = marks.computeIfAbsent(start(task.getIdHash()), id -> new ArrayList<>(1));
        if (!ofId.contains(mark)) {
          ofId.add(mark);
        }
      }
    }
  }

  public synchronized boolean covers(Report report) {
    String user = report.getUser();
    if (user != null) {
      Erasure erasure = latestOfUser.get(Hashes.sha256(user));
      return erasure != null && !report.getAcceptedAt().isAfter(erasure.getAt());
    }
    // Earlier releases' reports name no user. The hash tells apart another use of the id.
    return isMarked(
        report.getTaskId(),
        (mark, erasure) ->
            mark.inputHash == report.getInputHash().hashCode()
                && (erasure == null || !report.getAcceptedAt().isAfter(erasure.getAt())));
  }

  public synchronized boolean covers(Event event) {
    return (event.getBody() instanceof Report report && covers(report))
        || (event.getTaskId() != null
            && isMarked(
                event.getTaskId(),
                (mark, erasure) ->
                    mark.incarnation <= event.getOffset()
                        && (erasure == null || event.getOffset() <= erasure.getOffset())));
  }

  public synchronized boolean covers(AttemptRef ref) {
    return isMarked(ref.getTaskId(), (mark, erasure) -> mark.incarnation == ref.getIncarnation());
  }

  /** A mark's erasure is null while the scheduler is still at it. */
  private boolean isMarked(String taskId, BiPredicate<Mark, @Nullable Erasure> applies) {
    return !marks.isEmpty()
        && marks.getOrDefault(start(Hashes.sha256(taskId)), List.of()).stream()
            .anyMatch(mark -> applies.test(mark, byId.get(mark.erasure)));
  }

  private static long start(String hash) {
    return HexFormat.fromHexDigitsToLong(hash, 0, 16);
  }
}
