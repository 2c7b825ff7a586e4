package dev.muster.memory.embed;

import org.apache.lucene.util.VectorUtil;

/** Arithmetic on vectors that leaves its arguments alone. */
public final class Vectors {
  private Vectors() {}

  /** The same direction at length one. A zero vector has none, and is refused. */
  public static float[] unit(float[] vector) {
    return VectorUtil.l2normalize(vector.clone());
  }

  /** {@code base + factor * other}. */
  public static float[] plus(float[] base, float factor, float[] other) {
    float[] sum = base.clone();
    for (int i = 0; i < sum.length; i++) {
      sum[i] += factor * other[i];
    }
    return sum;
  }
}
