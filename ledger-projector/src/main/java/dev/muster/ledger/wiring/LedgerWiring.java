package dev.muster.ledger.wiring;

import dev.muster.kit.ServiceSettings;
import dev.muster.kit.streams.StreamsService;
import dev.muster.ledger.topology.LedgerProjection;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Named;

@Factory
@Requires(property = LedgerWiring.ROLE, value = "true")
final class LedgerWiring {
  static final String ROLE = "muster.roles.ledger";

  @Context
  @Named(LedgerProjection.NAME)
  @Bean(preDestroy = "close")
  StreamsService service(Connection connection, ServiceSettings settings) {
    return StreamsService.start(LedgerProjection.create(), connection, settings);
  }
}
