package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.registry.PortableSchemas;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.SchemaSource;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.avro.Schema;

/**
 * The registry of an embedded stack, and the only writer of its topic. As a bean it is served under
 * {@value #PATH}. Services in the same process call it directly, so they may start before the HTTP
 * server does.
 */
public final class EmbeddedRegistry implements RegistryClient, AutoCloseable {
  public static final String PATH = "/registry";

  private record Registration(String subject, Schema schema) {}

  private final String url;
  private final SchemaTopic topic;
  private final Subjects subjects;
  private final Map<Registration, Integer> ids = new ConcurrentHashMap<>();
  private final Map<Integer, SchemaSource> schemas = new ConcurrentHashMap<>();

  /**
   * Loads what the broker holds.
   *
   * @param server the process's HTTP address, without a path
   */
  public EmbeddedRegistry(String bootstrapServers, String server) {
    this.url = server + PATH;
    this.topic = new SchemaTopic(bootstrapServers);
    this.subjects = topic.load();
  }

  @Override
  public String url() {
    return url;
  }

  @Override
  public int idOf(String subject, Schema schema) {
    return ids.computeIfAbsent(
        new Registration(subject, schema),
        absent -> {
          Schema portable = new Schema.Parser().parse(PortableSchemas.text(schema));
          return ask(() -> subjects.register(subject, Definition.of(portable))).id();
        });
  }

  @Override
  public SchemaSource source(String subject, int id) {
    return schemas.computeIfAbsent(
        id, absent -> sourceOf(() -> subjects.find("id " + id, each -> each.id() == id)));
  }

  @Override
  public SchemaSource source(String subject, UUID guid) {
    return sourceOf(
        () -> subjects.find("guid " + guid, each -> each.guid().equals(guid.toString())));
  }

  @Override
  public SchemaSource latest(String subject) {
    return sourceOf(() -> subjects.version(subject, "latest"));
  }

  @Override
  public void protect(String subject, String level) {
    ask(
        () -> {
          subjects.setLevel(subject, Compatibility.valueOf(level));
          return subject;
        });
  }

  @Override
  public void keepLatest(String subject, Schema schema) {
    int id = idOf(subject, schema);
    synchronized (this) {
      subjects.keepLatest(subject, id);
    }
  }

  @Override
  public void close() {
    topic.close();
  }

  synchronized JsonNode answer(String method, List<String> path, String body) {
    return new Calls(subjects).answer(method, path, body);
  }

  private SchemaSource sourceOf(Supplier<Version> version) {
    return ask(() -> subjects.source(version.get(), new HashMap<>()));
  }

  private synchronized <T> T ask(Supplier<T> question) {
    try {
      return question.get();
    } catch (RegistryRefusal refusal) {
      String message = String.valueOf(refusal.getMessage());
      throw refusal.code() == RegistryRefusal.STORE_FAILED
          ? new RegistryUnavailableException(message, refusal)
          : new UnusableSchemaException(message);
    }
  }
}
