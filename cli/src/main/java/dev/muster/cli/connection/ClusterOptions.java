package dev.muster.cli.connection;

import dev.muster.cli.output.CliException;
import dev.muster.config.ClusterConfig;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a Kafka cluster and a schema registry directly. */
public final class ClusterOptions {
  @Option(
      names = "--bootstrap-servers",
      order = 104,
      paramLabel = "HOST:PORT",
      description = "Kafka brokers.")
  private @Nullable String bootstrapServers;

  @Option(
      names = "--schema-registry-url",
      order = 105,
      paramLabel = "URL",
      description = "The schema registry.")
  private @Nullable String registryUrl;

  @Option(
      names = "--namespace",
      order = 106,
      paramLabel = "NAME",
      description = "The prefix of every topic (default: the stack's, or muster).")
  private @Nullable String namespace;

  @Option(
      names = "--kafka-properties",
      order = 107,
      paramLabel = "FILE",
      description = "Kafka client settings, such as TLS and SASL.")
  private @Nullable Path kafkaProperties;

  @Option(
      names = "--registry-properties",
      order = 108,
      paramLabel = "FILE",
      description = "Schema registry client settings, such as credentials.")
  private @Nullable Path registryProperties;

  private Map<String, String> filesKafka = Map.of();
  private Map<String, String> filesRegistry = Map.of();
  private Map<String, String> kafkaOverrides = Map.of();
  private Map<String, String> registryOverrides = Map.of();

  /** Takes from a muster.yaml whatever the options leave out. */
  public void fillFrom(ClusterConfig file) {
    bootstrapServers = bootstrapServers != null ? bootstrapServers : file.bootstrapServers();
    registryUrl = registryUrl != null ? registryUrl : file.registryUrl();
    namespace = namespace != null ? namespace : file.namespace();
    filesKafka = file.kafka();
    filesRegistry = file.registry();
  }

  /** Makes the connections from now on register schemas or not, whatever a file says. */
  public void registerSchemas(boolean register) {
    registryOverrides = Map.of("auto.register.schemas", String.valueOf(register));
  }

  /** Makes the admin clients from now on give up sooner than Kafka's minute. */
  public void waitAtMost(Duration patience) {
    String millis = String.valueOf(patience.toMillis());
    kafkaOverrides = Map.of("default.api.timeout.ms", millis, "request.timeout.ms", millis);
  }

  /** Whether the user named any part of a cluster. */
  public boolean isMentioned() {
    return bootstrapServers != null || registryUrl != null;
  }

  /** Whether the user named a cluster, so that no stack need be asked for one. */
  boolean isGiven() {
    return bootstrapServers != null && registryUrl != null;
  }

  /** The connection that the options describe, with {@code fallback} for what they leave out. */
  public Connection connection(Address fallback) {
    return connection(fallback, Map.of());
  }

  /** {@code credentials} go to the fallback's registry, and to no other. */
  Connection connection(Address fallback, Map<String, String> credentials) {
    String brokers = bootstrapServers != null ? bootstrapServers : fallback.bootstrapServers();
    String registry = registryUrl != null ? registryUrl : fallback.registryUrl();
    if (brokers == null || registry == null) {
      throw CliException.badInput("Give both --bootstrap-servers and --schema-registry-url.");
    }
    Map<String, String> kafka = load(kafkaProperties);
    filesKafka.forEach(kafka::putIfAbsent);
    kafka.putAll(kafkaOverrides);
    kafka.put("bootstrap.servers", brokers);
    OAuthSources.allow(kafka, System.getProperties());
    Map<String, String> registrySettings = load(registryProperties);
    filesRegistry.forEach(registrySettings::putIfAbsent);
    if (registryUrl == null) {
      credentials.forEach(registrySettings::putIfAbsent);
    }
    registryOverrides.forEach(
        (key, value) -> {
          registrySettings.remove("schema.registry." + key);
          registrySettings.put(key, value);
        });
    String prefix = namespace != null ? namespace : fallback.namespace();
    return new Connection(
        prefix == null ? Namespace.DEFAULT : new Namespace(prefix),
        kafka,
        RegistryClient.of(registry, registrySettings));
  }

  public @Nullable String namespace() {
    return namespace;
  }

  private static Map<String, String> load(@Nullable Path file) {
    return file == null ? new HashMap<>() : ClusterConfig.properties(file);
  }

  /** Where a cluster is, as far as that is known from a stack or a file. */
  public record Address(
      @Nullable String bootstrapServers, @Nullable String registryUrl, @Nullable String namespace) {
    public static final Address UNKNOWN = new Address(null, null, null);
  }
}
