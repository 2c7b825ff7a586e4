package dev.muster.trigger.sink;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.task.Report;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of a trigger whose results are not delivered yet. A result waits for those of earlier
 * records with the same key. The same decisions, given again, make the same state.
 */
final class PendingTasks {
  private static final class Entry {
    final List<Long> offsets = new ArrayList<>(2);
    final String taskId;
    final @Nullable ByteBuffer key;
    @Nullable TriggerResult result;

    Entry(String taskId, @Nullable ByteBuffer key) {
      this.taskId = taskId;
      this.key = key;
    }
  }

  private final boolean ordered;
  private final Map<String, Entry> running = new HashMap<>();
  private final Map<ByteBuffer, Deque<Entry>> byKey = new HashMap<>();
  private final SetMultimap<String, Entry> byTask = HashMultimap.create();
  private final SequencedSet<Entry> ready = new LinkedHashSet<>();
  private final TreeSet<Long> offsets = new TreeSet<>();

  PendingTasks(boolean ordered) {
    this.ordered = ordered;
  }

  /** Takes an acceptance or a report, which lies at that offset of {@code decisions}. */
  void add(long offset, Event event) {
    Triggered trigger = requireNonNull(event.getTrigger());
    String id = requireNonNull(event.getTaskId());
    // The report of a resumed task has no entry, and queues as a new record would.
    Entry entry = running.containsKey(id) ? running.remove(id) : enqueue(id, trigger);
    entry.offsets.add(offset);
    offsets.add(offset);
    if (event.getBody() instanceof Report report) {
      entry.result = new TriggerResult(report, trigger);
      release(entry);
    } else {
      running.put(id, entry);
    }
  }

  /** Stops waiting for the tasks that have not ended, whose reports may never be seen. */
  void abandonRunning() {
    running.values().forEach(this::remove);
    running.clear();
  }

  /** Drops all that is undelivered of a task. */
  void forget(String taskId) {
    running.remove(taskId);
    List.copyOf(byTask.get(taskId)).forEach(this::remove);
  }

  /** The result whose turn it is. */
  @Nullable TriggerResult next() {
    return ready.isEmpty() ? null : ready.getFirst().result;
  }

  void removeNext() {
    drop(ready.removeFirst());
  }

  int size() {
    return byTask.size();
  }

  int backlog() {
    return ready.size();
  }

  /** Where the decisions lie that make this state, in order. */
  SortedSet<Long> offsets() {
    return offsets;
  }

  private Entry enqueue(String id, Triggered trigger) {
    var entry = new Entry(id, ordered ? trigger.getKey() : null);
    if (entry.key != null) {
      byKey.computeIfAbsent(entry.key, key -> new ArrayDeque<>(2)).add(entry);
    }
    byTask.put(id, entry);
    return entry;
  }

  private void remove(Entry entry) {
    drop(entry);
    if (!ready.remove(entry) && entry.key != null) {
      requireNonNull(byKey.get(entry.key)).remove(entry);
      release(entry);
    }
  }

  private void release(Entry entry) {
    if (entry.key == null) {
      ready.add(entry);
      return;
    }
    Deque<Entry> line = requireNonNull(byKey.get(entry.key));
    while (!line.isEmpty() && line.getFirst().result != null) {
      ready.add(line.removeFirst());
    }
    if (line.isEmpty()) {
      byKey.remove(entry.key);
    }
  }

  private void drop(Entry entry) {
    entry.offsets.forEach(offsets::remove);
    byTask.remove(entry.taskId, entry);
  }
}
