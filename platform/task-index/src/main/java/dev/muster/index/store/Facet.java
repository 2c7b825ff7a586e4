package dev.muster.index.store;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.index.IndexedTask;
import java.util.Optional;
import java.util.function.Function;
import org.apache.lucene.index.Term;
import org.jspecify.annotations.Nullable;

/** What a task can be found by, exactly. */
@SuppressWarnings("ImmutableEnumChecker") // Each function only reads a field.
public enum Facet {
  TASK(IndexedTask::getTaskId),
  RUN(IndexedTask::getRunId),
  AGENT(IndexedTask::getAgent),
  /** An erasure knows a user only by the hash. */
  USER_HASH(task -> task.getUser() == null ? null : Hashes.sha256(task.getUser())),
  KEY(IndexedTask::getKey),
  STATE(IndexedTask::getState),
  STATUS(IndexedTask::getStatus),
  REASON(IndexedTask::getReason),
  CAUSE(IndexedTask::getCause);

  private static final int LONGEST_TERM = 200;

  private final Function<IndexedTask, @Nullable Object> field;

  Facet(Function<IndexedTask, @Nullable Object> field) {
    this.field = field;
  }

  Optional<Term> termOf(IndexedTask task) {
    return Optional.ofNullable(field.apply(task)).map(value -> term(value.toString()));
  }

  Term term(String value) {
    return exact(name(), value);
  }

  static Term label(String name, String value) {
    return exact("LABEL", name.length() + ":" + name + value);
  }

  /** Lucene refuses a long term. */
  private static Term exact(String field, String value) {
    return new Term(field, value.length() > LONGEST_TERM ? Hashes.sha256(value) : value);
  }
}
