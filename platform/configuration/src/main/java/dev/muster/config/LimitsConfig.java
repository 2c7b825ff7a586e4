package dev.muster.config;

import static dev.muster.schemas.common.Limits.LEAST_RETENTION;

import dev.muster.schemas.admission.Lane;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.common.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads {@code limits}, {@code lanes} and {@code retention}, which belong to the whole
 * installation.
 */
public final class LimitsConfig {
  private static final Pattern RATE =
      Pattern.compile(
          "\\s*(\\d{1,12}(?:\\.\\d{1,6})?)\\s*/\\s*(\\d*)\\s*(ms|[smhd])\\s*",
          Pattern.CASE_INSENSITIVE);

  private static final String COUNT =
      "a whole number above zero in a span of time, such as 5/s, 500/m or 1/10s";

  private LimitsConfig() {}

  public static Limits read(ConfigNode root) {
    ConfigNode node = root.get("limits");
    node.allowOnly(
        List.of("slots", "per_run", "per_agent", "depth", "descendants", "queue", "attempts"));
    Limits limits = Limits.newBuilder().build();
    limits.setSlots(node.get("slots").atLeast(1).orElse(limits.getSlots()));
    limits.setPerRun(node.get("per_run").atLeast(1).orElse(null));
    limits.setDepth(node.get("depth").atLeast(0).orElse(limits.getDepth()));
    limits.setDescendants(node.get("descendants").atLeast(0).orElse(limits.getDescendants()));
    limits.setQueue(node.get("queue").atLeast(1).orElse(limits.getQueue()));
    limits.setAttempts(node.get("attempts").atLeast(1).orElse(limits.getAttempts()));
    var perAgent = new TreeMap<String, Integer>();
    node.get("per_agent")
        .entries()
        .forEach(
            (agent, most) ->
                perAgent.put(
                    agent, most.atLeast(1).orElseThrow(() -> most.error("a value is required"))));
    limits.setPerAgent(perAgent);
    var lanes = new TreeMap<String, Lane>();
    root.get("lanes").entries().forEach((name, lane) -> lanes.put(name, lane(lane)));
    limits.setLanes(lanes);
    limits.setRetentionMs(retention(root).map(Duration::toMillis).orElse(null));
    return limits;
  }

  public static Optional<Duration> retention(ConfigNode root) {
    ConfigNode node = root.get("retention");
    if (!node.isPresent()) {
      return Optional.empty();
    }
    Duration retention = node.as(Duration.class);
    if (retention.compareTo(LEAST_RETENTION) < 0) {
      throw node.error("must be at least " + Durations.format(LEAST_RETENTION));
    }
    return Optional.of(retention);
  }

  private static Lane lane(ConfigNode node) {
    node.allowOnly(List.of("concurrency", "rate", "tokens", "cost_usd"));
    return new Lane(
        node.get("concurrency").atLeast(1).orElse(null),
        rate(node.get("rate"), 0, COUNT),
        rate(node.get("tokens"), 0, COUNT),
        rate(
            node.get("cost_usd"),
            6,
            "dollars above zero in a span of time, such as 50/1d or 0.5/h"));
  }

  /** The amount may have that many decimals, and is counted in units of the last. */
  private static @Nullable Rate rate(ConfigNode node, int decimals, String expected) {
    if (!node.isPresent()) {
      return null;
    }
    var parts = RATE.matcher(node.json().asText());
    if (parts.matches() && parts.group(2).length() < 6) {
      var amount = new BigDecimal(parts.group(1));
      long count = amount.scale() > decimals ? 0 : amount.movePointRight(decimals).longValueExact();
      long millis =
          Durations.parse((parts.group(2).isEmpty() ? "1" : parts.group(2)) + parts.group(3))
              .toMillis();
      if (count > 0 && millis > 0) {
        return new Rate(count, millis);
      }
    }
    throw node.error("expected " + expected);
  }
}
