package dev.muster.scheduler.wiring;

import dev.muster.kit.ServiceSettings;
import dev.muster.kit.streams.StreamsService;
import dev.muster.scheduler.admission.Admission;
import dev.muster.scheduler.intake.Intake;
import dev.muster.scheduler.query.SchedulerReads;
import dev.muster.scheduler.topology.Scheduler;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Named;
import jakarta.inject.Singleton;

@Factory
@Requires(property = "muster.roles.scheduler", value = "true")
final class SchedulerWiring {
  @Context
  @Named("scheduler")
  @Bean(preDestroy = "close")
  StreamsService scheduler(Connection connection, ServiceSettings settings) {
    StreamsService service = StreamsService.start(Scheduler.PROJECTION, connection, settings);
    Admission.preload();
    return service;
  }

  @Context
  @Named("requests")
  @Bean(preDestroy = "close")
  Intake requests(Connection connection, ServiceSettings settings) {
    return Intake.ofRequests(connection, settings.instanceId());
  }

  @Context
  @Named("control")
  @Bean(preDestroy = "close")
  Intake control(Connection connection, ServiceSettings settings) {
    return Intake.ofControl(connection, settings.instanceId());
  }

  @Singleton
  SchedulerReads reads(@Named("scheduler") StreamsService scheduler) {
    return new SchedulerReads(scheduler.state());
  }
}
