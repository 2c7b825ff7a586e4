package dev.muster.gateway.wiring;

import dev.muster.gateway.GatewayRole;
import dev.muster.gateway.artifact.ArtifactCollector;
import dev.muster.gateway.artifact.ArtifactReferences;
import dev.muster.gateway.artifact.BlobStore;
import dev.muster.gateway.artifact.FolderStore;
import dev.muster.gateway.control.SchedulerLink;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Bean;
import io.micronaut.context.annotation.Context;
import io.micronaut.context.annotation.Factory;
import io.micronaut.context.annotation.Property;
import io.micronaut.context.annotation.Requires;
import io.micronaut.context.annotation.Value;
import io.micronaut.context.event.BeanCreatedEvent;
import io.micronaut.context.event.BeanCreatedEventListener;
import io.micronaut.http.server.HttpServerConfiguration;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;

@GatewayRole
@Factory
final class GatewayBeans {
  /** Without the property, the launcher gives a store of its own. */
  @Singleton
  @Requires(property = "muster.artifacts.dir")
  BlobStore artifacts(@Property(name = "muster.artifacts.dir") String folder) throws IOException {
    return new FolderStore(Path.of(folder));
  }

  @Context
  @Bean(preDestroy = "close")
  ArtifactCollector collector(
      Connection connection,
      BlobStore store,
      @Value("${muster.roles.registry:false}") boolean embedded) {
    return new ArtifactCollector(store, new ArtifactReferences(connection, store, embedded))
        .start();
  }

  @Singleton
  @Bean(preDestroy = "close")
  SchedulerLink scheduler(Connection connection) {
    return new SchedulerLink(connection);
  }

  /** Lets an artifact through. A body that is buffered keeps the server's own, far lower limit. */
  @GatewayRole
  @Singleton
  static final class UploadLimit implements BeanCreatedEventListener<HttpServerConfiguration> {
    @Override
    public HttpServerConfiguration onCreated(BeanCreatedEvent<HttpServerConfiguration> event) {
      event.getBean().setMaxRequestSize(Limits.ARTIFACT_BYTES);
      return event.getBean();
    }
  }
}
