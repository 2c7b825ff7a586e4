package dev.muster.schemas.common;

import java.time.Duration;

/** Size caps. Each leaves room for the envelope around it, up to the size of a Kafka record. */
public final class Limits {
  public static final int REQUEST_BYTES = 256 * 1024;
  public static final int WEBHOOK_BYTES = 240 * 1024;
  public static final int REPORT_BYTES = 512 * 1024;
  public static final int COMMAND_BYTES = 768 * 1024;
  public static final int RECORD_BYTES = 2 * 1024 * 1024;
  public static final int ARTIFACT_BYTES = 256 * 1024 * 1024;
  public static final int JSON_DEPTH = 64;

  /** How long finished work is kept, unless {@code retention} is set. */
  public static final Duration DEFAULT_RETENTION = Duration.ofDays(30);

  public static final Duration LEAST_RETENTION = Duration.ofMinutes(1);

  private Limits() {}
}
