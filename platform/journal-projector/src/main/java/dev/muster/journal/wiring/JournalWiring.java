package dev.muster.journal.wiring;

import dev.muster.journal.view.JournalProjector;
import dev.muster.kit.ServiceSettings;
import dev.muster.kit.streams.StreamsService;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Named;

@Factory
@Requires(property = JournalWiring.ROLE, value = "true")
final class JournalWiring {
  static final String ROLE = "muster.roles.journal";
  static final String NAME = "journal";

  @Context
  @Named(NAME)
  @Bean(preDestroy = "close")
  StreamsService service(Connection connection, ServiceSettings settings) {
    return StreamsService.start(JournalProjector.PROJECTION, connection, settings);
  }
}
