package dev.muster.trigger.service;

import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Requires;

@Factory
@Requires(property = TriggerWiring.ROLE, value = "true")
final class TriggerWiring {
  static final String ROLE = "muster.roles.triggers";

  @Context
  @Bean(preDestroy = "close")
  TriggerService service(Connection connection, ServiceSettings settings) {
    return new TriggerService(connection, settings.instanceId());
  }
}
