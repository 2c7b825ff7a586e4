package dev.muster.scheduler.wiring;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;

/** A registry that can be switched off, and counts the look-ups that it then fails. */
final class FlakyRegistry implements RegistryClient {
  final AtomicInteger failedLookUps = new AtomicInteger();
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
  public Schema schema(int id) {
    return reachable().schema(id);
  }

  @Override
  public Schema schema(UUID guid) {
    return reachable().schema(guid);
  }

  @Override
  public void protect(String subject, String level) {
    reachable().protect(subject, level);
  }

  private RegistryClient reachable() {
    if (down) {
      failedLookUps.incrementAndGet();
      throw new RegistryUnavailableException("the registry is down", null);
    }
    return registry;
  }
}
