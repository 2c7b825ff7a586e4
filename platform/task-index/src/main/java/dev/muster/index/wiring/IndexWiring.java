package dev.muster.index.wiring;

import dev.muster.index.feed.IndexService;
import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Requires;

@Factory
@Requires(property = IndexWiring.ROLE, value = "true")
final class IndexWiring {
  static final String ROLE = "muster.roles.index";

  @Context
  @Bean(preDestroy = "close")
  IndexService service(Connection connection, ServiceSettings settings) {
    return IndexService.start(connection, settings.stateDir());
  }
}
