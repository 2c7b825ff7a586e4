package dev.muster.schemas.registry;

import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;

/**
 * The calls that Muster makes on a Schema Registry. Answers are cached for good, so a process only
 * needs the registry for a schema that it has not met.
 *
 * <p>Each call throws {@link RegistryUnavailableException} when asking again may help, and {@link
 * UnusableSchemaException} when the registry has said no.
 */
public interface RegistryClient {

  /**
   * A client of the registry at {@code urls}, which may list several addresses with commas.
   *
   * @param settings by Confluent's names, such as {@code basic.auth.user.info}
   */
  static RegistryClient of(String urls, Map<String, String> settings) {
    return new HttpRegistryClient(new RegistrySettings(urls, settings));
  }

  /** A registry within this process, for the tests of every module. */
  static RegistryClient inMemory() {
    return new InMemoryRegistry();
  }

  /** Where the registry is, without credentials. */
  String url();

  /** Registers the schema, or only looks it up when {@code auto.register.schemas} is false. */
  int idOf(String subject, Schema schema);

  /**
   * The schema of a record of the subject's topic. An id is unique only in its subject's context.
   */
  SchemaSource source(String subject, int id);

  SchemaSource source(String subject, UUID guid);

  /** The subject's latest version. This answer alone is never cached. */
  SchemaSource latest(String subject);

  /** Sets the subject's compatibility, unless this client may not register schemas. */
  void protect(String subject, String level);

  /** Makes sure that whoever asks for the subject's latest version gets every field of this one. */
  void keepLatest(String subject, Schema schema);
}
