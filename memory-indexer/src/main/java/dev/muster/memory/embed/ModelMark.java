package dev.muster.memory.embed;

import dev.muster.schemas.common.Hashes;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import org.apache.lucene.util.VectorUtil;

/**
 * Identifies an embedding model by what it makes of one fixed sentence. A name and a size would
 * miss a model that was swapped behind the same endpoint or in the same folder.
 */
public final class ModelMark {
  // Servers differ in the last digits from call to call; another model is nowhere near.
  private static final double SAME_MODEL = 0.998;

  private final String name;
  private final String usage;
  private final byte[] probe;

  private ModelMark(String name, String usage, byte[] probe) {
    this.name = name;
    this.usage = usage;
    this.probe = probe;
  }

  /** {@code usage} holds the settings that change a memory's vector. */
  static ModelMark of(String name, String usage, float[] probe) {
    ByteBuffer bytes = ByteBuffer.allocate(probe.length * Float.BYTES);
    bytes.asFloatBuffer().put(probe);
    return new ModelMark(name, usage, bytes.array());
  }

  /** Reads {@link #label}. An empty label gives a mark that no model matches. */
  public static ModelMark fromLabel(Map<String, String> label) {
    return new ModelMark(
        label.getOrDefault("name", ""),
        label.getOrDefault("usage", ""),
        Base64.getDecoder().decode(label.getOrDefault("probe", "")));
  }

  public Map<String, String> label() {
    return Map.of("name", name, "usage", usage, "probe", Base64.getEncoder().encodeToString(probe));
  }

  public String id() {
    return probe.length == 0 ? "" : name + "@" + Hashes.sha256(probe).substring(0, 8);
  }

  public boolean matches(ModelMark other) {
    return name.equals(other.name)
        && usage.equals(other.usage)
        && probe.length == other.probe.length
        && VectorUtil.dotProduct(vector(), other.vector()) >= SAME_MODEL;
  }

  private float[] vector() {
    float[] vector = new float[probe.length / Float.BYTES];
    ByteBuffer.wrap(probe).asFloatBuffer().get(vector);
    return vector;
  }
}
