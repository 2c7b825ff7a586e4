package dev.muster.cli.setup;

import dev.muster.cli.connection.ClusterOptions;
import dev.muster.cli.output.CliException;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.config.LimitsConfig;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicRetention;
import dev.muster.stack.TriggerTopics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclBinding;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The choices that {@code topics plan} and {@code topics apply} share. */
final class Layout {
  private static final String SERVICES = "services";

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A muster.yaml, for its triggers, retention, kafka and schema_registry.")
  private @Nullable Path config;

  @Option(
      names = "--partitions",
      paramLabel = "N",
      description = "For each topic that may have more than one (default: 1).")
  private int partitions = 1;

  @Option(
      names = "--replication",
      paramLabel = "N",
      description = "Replicas of each topic (default: 3, or as many as there are brokers).")
  private @Nullable Short replication;

  @Option(
      names = "--principal",
      paramLabel = "ROLE=TYPE:NAME",
      description = {
        "Who has a role's ACLs (default: User:NAMESPACE-ROLE).",
        "The roles are scheduler, journal, ledger, memory, index, triggers and gateway, or services"
            + " for all of those; worker, requester and auditor."
      })
  private Map<String, String> principals = new HashMap<>();

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  private @Nullable ConfigNode project;
  private @Nullable Duration retention;

  /** Checks the options, and fills in those of the cluster from the file. */
  ClusterOptions read() {
    if (partitions < 1 || replication().orElse((short) 1) < 1) {
      throw CliException.badInput("--partitions and --replication must be at least 1.");
    }
    List<String> roles = new ArrayList<>(List.of(SERVICES));
    Arrays.stream(KafkaUser.values()).map(KafkaUser::toString).forEach(roles::add);
    principals.forEach(
        (role, principal) -> {
          if (!roles.contains(role)) {
            throw CliException.badInput("--principal: " + Spelling.unknown("role", role, roles));
          }
          if (!principal.matches("\\w+:.+")) {
            throw CliException.badInput(
                "--principal: Kafka writes one as User:NAME, not " + Spelling.quote(principal));
          }
        });
    if (config != null) {
      project = ConfigFile.read(config);
      cluster.fillFrom(ClusterConfig.read(project));
      retention = LimitsConfig.retention(project).orElse(null);
    }
    return cluster;
  }

  /**
   * On a cluster a service can be down while its topics' time runs, so they keep a week at least.
   */
  Optional<Duration> retention() {
    return Optional.ofNullable(retention)
        .map(set -> set.compareTo(Topic.RETENTION) < 0 ? Topic.RETENTION : set);
  }

  /** The same topics, with the settings that the file's retention gives them. */
  List<NewTopic> withRetention(Namespace namespace, List<NewTopic> topics) {
    retention()
        .map(set -> TopicRetention.settings(namespace, set))
        .ifPresent(
            all -> topics.forEach(t -> t.configs().putAll(all.getOrDefault(t.name(), Map.of()))));
    return topics;
  }

  int partitions() {
    return partitions;
  }

  Optional<Short> replication() {
    return Optional.ofNullable(replication);
  }

  List<AclBinding> acls(Namespace namespace) {
    TriggerTopics triggers = TriggerTopics.read(project, namespace);
    return Arrays.stream(KafkaUser.values())
        .flatMap(party -> party.acls(namespace, principalOf(party, namespace), triggers).stream())
        .distinct()
        .toList();
  }

  private String principalOf(KafkaUser party, Namespace namespace) {
    String usual = "User:" + namespace + "-" + party;
    return principals.getOrDefault(
        party.toString(), party.isService() ? principals.getOrDefault(SERVICES, usual) : usual);
  }
}
