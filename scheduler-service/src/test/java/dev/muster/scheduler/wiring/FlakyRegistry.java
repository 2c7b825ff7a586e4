package dev.muster.scheduler.wiring;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.SchemaSource;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;

/** A registry that can be switched off, and counts the look-ups that it then fails. */
final class FlakyRegistry implements RegistryClient {
  final AtomicInteger failedLookUps = new AtomicInteger();
  final AtomicInteger latestChecks = new AtomicInteger();
  volatile boolean down;

  private final RegistryClient registry = RegistryClient.inMemory();

  @Override
  public String url() {
    return registry.url();
  }

  @Override
  public int idOf(String subject, Schema schema) {
    return reachable().idOf(subject, schema);
  }

  @Override
  public SchemaSource source(String subject, int id) {
    return reachable().source(subject, id);
  }

  @Override
  public SchemaSource source(String subject, UUID guid) {
    return reachable().source(subject, guid);
  }

  @Override
  public SchemaSource latest(String subject) {
    return reachable().latest(subject);
  }

  @Override
  public void protect(String subject, String level) {
    reachable().protect(subject, level);
  }

  @Override
  public void keepLatest(String subject, Schema schema) {
    latestChecks.incrementAndGet();
  }

  private RegistryClient reachable() {
    if (down) {
      failedLookUps.incrementAndGet();
      throw new RegistryUnavailableException("the registry is down", null);
    }
    return registry;
  }
}
