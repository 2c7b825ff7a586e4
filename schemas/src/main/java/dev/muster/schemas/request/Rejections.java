package dev.muster.schemas.request;

import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import java.nio.ByteBuffer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Describes records that became no task. */
public final class Rejections {
  /** With the caps on key, id and message, a rejection always fits a record. */
  private static final int KEPT_BYTES = Limits.RECORD_BYTES / 2;

  private static final int LONGEST_MESSAGE = 2_000;

  private Rejections() {}

  public static Rejection of(
      Origin origin, byte @Nullable [] value, RefusalCode code, String message, Instant at) {
    return Rejection.newBuilder()
        .setTopic(origin.getTopic())
        .setPartition(origin.getPartition())
        .setOffset(origin.getOffset())
        .setCode(code)
        .setMessage(message.substring(0, Math.min(message.length(), LONGEST_MESSAGE)))
        .setValue(
            value == null ? null : ByteBuffer.wrap(value, 0, Math.min(value.length, KEPT_BYTES)))
        .setTruncated(value != null && value.length > KEPT_BYTES)
        .setRejectedAt(at)
        .build();
  }
}
