package dev.muster.kit.metrics;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;

/** The figures of one scrape. Labels are given as name, value, name, value. */
public final class Metrics {
  /** A bean that has figures to give. It must answer at once, or give nothing. */
  public interface Source {
    void measure(Metrics metrics);
  }

  private final MeterRegistry registry;

  Metrics(MeterRegistry registry) {
    this.registry = registry;
  }

  public void gauge(String name, String help, double value, String... labels) {
    Gauge.builder("muster." + name, () -> value).description(help).tags(labels).register(registry);
  }

  /** A figure that only rises. Its name gets {@code _total} added. */
  public void counter(String name, String help, double value, String... labels) {
    Counter.builder("muster." + name)
        .description(help)
        .tags(labels)
        .register(registry)
        .increment(value);
  }
}
