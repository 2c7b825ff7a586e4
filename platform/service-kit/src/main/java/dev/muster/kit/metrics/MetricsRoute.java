package dev.muster.kit.metrics;

import dev.muster.kit.HealthCheck;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.routes.Route;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.micronaut.context.BeanProvider;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;

/** Nothing is counted between scrapes, so no figure can include work that was rolled back. */
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class MetricsRoute {
  private final BeanProvider<Metrics.Source> sources;
  private final BeanProvider<HealthCheck> checks;

  MetricsRoute(BeanProvider<Metrics.Source> sources, BeanProvider<HealthCheck> checks) {
    this.sources = sources;
    this.checks = checks;
  }

  @Serves(Route.METRICS)
  HttpResponse<String> scrape() {
    var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    try {
      Metrics metrics = new Metrics(registry);
      sources.forEach(source -> source.measure(metrics));
      for (HealthCheck check : checks) {
        int ready = check.problem().isEmpty() ? 1 : 0;
        metrics.gauge("ready", "1 if the part can do its job", ready, "part", check.name());
      }
      new JvmMemoryMetrics().bindTo(registry);
      new UptimeMetrics().bindTo(registry);
      return HttpResponse.ok(registry.scrape())
          .contentType("text/plain; version=0.0.4; charset=utf-8");
    } finally {
      registry.close();
    }
  }
}
