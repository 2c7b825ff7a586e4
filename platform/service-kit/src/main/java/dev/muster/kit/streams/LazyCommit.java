package dev.muster.kit.streams;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Says when to commit commands that nobody waits for. A commit costs the brokers some ten synced
 * writes whatever it holds, so under load it comes as seldom as its readers allow.
 */
final class LazyCommit {
  /** With no more than {@link #FEW} commands, what is followed commits after such a pause. */
  static final Duration BRIEF_PAUSE = Duration.ofMillis(20);

  static final int FEW = 32;
  static final long PAUSE_MS = 200;

  static final long LONGEST_MS = 1_000;

  /** How long routine commands wait, where no other instance has to follow them. */
  static final long ROUTINE_MS = 30_000;

  private long commands;
  private long firstMs;
  private long lastMs;
  private @Nullable Long followedMs;

  void applied(long nowMs) {
    if (commands++ == 0) {
      firstMs = nowMs;
    }
    lastMs = nowMs;
  }

  /** Notes that someone follows what has been sent, and cannot ask for its commit. */
  void followed(long nowMs) {
    if (followedMs == null) {
      followedMs = nowMs;
    }
  }

  void committed() {
    commands = 0;
    followedMs = null;
  }

  boolean isComing() {
    return commands > 0;
  }

  /** When to commit, unless more commands come before then. */
  long dueMs() {
    if (!isComing()) {
      return Long.MAX_VALUE;
    }
    if (followedMs == null) {
      return Math.min(lastMs + PAUSE_MS, firstMs + LONGEST_MS);
    }
    long pauseMs = commands <= FEW ? BRIEF_PAUSE.toMillis() : PAUSE_MS;
    return Math.min(Math.min(lastMs + pauseMs, followedMs + PAUSE_MS), firstMs + LONGEST_MS);
  }
}
