package dev.muster.runtime.attempt;

import dev.muster.api.ArtifactStore;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.ErrorClass;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Keeps artifacts in memory, for runs that must leave nothing behind. */
public final class MemoryArtifacts implements ArtifactStore {
  private final Map<String, byte[]> values = new ConcurrentHashMap<>();
  private final Function<String, byte[]> others;

  public MemoryArtifacts() {
    this(
        reference -> {
          throw new StepException(ErrorClass.BAD_ARGUMENTS, "There is no artifact " + reference);
        });
  }

  /** Reads what it does not hold from somewhere else. */
  public MemoryArtifacts(Function<String, byte[]> others) {
    this.others = others;
  }

  @Override
  public String put(byte[] content) {
    String reference = "sha256:" + Hashes.sha256(content);
    values.put(reference, content.clone());
    return reference;
  }

  @Override
  public byte[] get(String reference) {
    byte[] own = values.get(reference);
    return own != null ? own.clone() : others.apply(reference);
  }
}
