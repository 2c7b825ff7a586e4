package dev.muster.schemas.topics;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.muster.schemas.registry.UnusableSchemaException;
import dev.muster.schemas.topics.Topic.Trait;
import dev.muster.schemas.topics.TopicRules.Found;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates a namespace's topics and subjects, and checks those that someone else created. */
public final class TopicSetup {
  /** The replicas of a topic, on a cluster that has as many brokers. */
  public static final short REPLICATION = 3;

  private static final Logger LOG = LoggerFactory.getLogger(TopicSetup.class);
  private static final int MOST_LOOKS = 50;
  private static final Duration LOOK_PAUSE = Duration.ofMillis(200);

  private final Connection connection;
  private final Namespace namespace;
  private final Duration leastRetention;

  public TopicSetup(Connection connection) {
    this(connection, Topic.RETENTION);
  }

  /** A topic that keeps its records for less than {@code leastRetention} will not do. */
  public TopicSetup(Connection connection, Duration leastRetention) {
    this.leastRetention = leastRetention;
    this.connection = connection;
    this.namespace = connection.namespace();
  }

  /**
   * Every topic of a namespace, changelogs included.
   *
   * @param partitions for the topics that may have more than one
   */
  public static List<NewTopic> plan(Namespace namespace, int partitions, short replication) {
    return plan(namespace, topic -> topic.is(Trait.ORDERED) ? 1 : partitions, replication);
  }

  private static List<NewTopic> plan(
      Namespace namespace, ToIntFunction<Topic<?>> partitions, short replication) {
    List<NewTopic> plan = new ArrayList<>();
    for (Topic<?> topic : Topic.all()) {
      int count = partitions.applyAsInt(topic);
      var settings = new HashMap<>(topic.settings());
      if (topic.is(Trait.LIVE) && replication == 1) {
        // A broker without replicas flushes each write. Hosted clusters refuse this setting.
        settings.put(TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG, String.valueOf(Long.MAX_VALUE));
      }
      plan.add(newTopic(namespace.topic(topic), count, replication, settings));
    }
    for (Changelog log : Changelog.values()) {
      int count = partitions.applyAsInt(log.input());
      plan.add(newTopic(log.topic(namespace), count, replication, Changelog.SETTINGS));
    }
    return plan;
  }

  /** Creates what is missing, with one partition each. */
  public void create() {
    create(1, Optional.empty(), LOG::warn);
  }

  /**
   * Creates the missing topics, checks the others, and registers every subject. Several processes
   * may do this at once.
   *
   * @param partitions for the topics that may have more than one
   * @param replication by default {@value #REPLICATION}, or the number of brokers if that is less
   * @param warn is told of each setting that the cluster forbids and the topics do without
   * @return the topics that were missing
   */
  public List<NewTopic> create(int partitions, Optional<Short> replication, Consumer<String> warn) {
    List<NewTopic> missing;
    try (Admin admin = connection.admin()) {
      Map<String, Found> found = find(admin);
      refuse(TopicRules.problems(namespace, found, leastRetention));
      ToIntFunction<Topic<?>> counts =
          topic -> {
            Found present = found.get(namespace.topic(topic));
            int planned = topic.is(Trait.ORDERED) ? 1 : partitions;
            return present == null ? planned : present.partitions();
          };
      List<NewTopic> wanted =
          plan(namespace, counts, replication.orElseGet(() -> usualReplication(admin))).stream()
              .filter(topic -> !found.containsKey(topic.name()))
              .toList();
      var allowed = AllowedSettings.find(wanted, topics -> dryRun(admin, topics));
      refuse(allowed.problems());
      allowed.warnings().forEach(warn);
      missing = allowed.topics();
      admin.createTopics(missing).values().forEach(TopicSetup::awaitCreation);
    }
    prepareSubjects();
    return missing;
  }

  /** Throws {@link TopicSetupException} unless every topic and subject is there and will do. */
  public void check() {
    refuse(problems());
    prepareSubjects();
  }

  /** One sentence for each topic that is missing and each setting that will not do. */
  public List<String> problems() {
    try (Admin admin = connection.admin()) {
      Map<String, Found> found = find(admin);
      List<String> problems = TopicRules.problems(namespace, found, leastRetention);
      List<String> missing =
          names().stream()
              .filter(
                  name -> !found.containsKey(name) && !name.equals(namespace.topic(Topic.DELTAS)))
              .toList();
      if (!missing.isEmpty()) {
        problems.add(
            "missing, or hidden from this user (see 'muster topics'): "
                + String.join(", ", missing));
      }
      return problems;
    }
  }

  /** One sentence for each way in which the topics that exist could lose what was acknowledged. */
  public List<String> risks() {
    try (Admin admin = connection.admin()) {
      Map<String, Found> found = find(admin);
      List<String> risks = TopicRules.risks(found);
      String live = namespace.topic(Topic.DELTAS);
      if (!found.containsKey(live)) {
        risks.add("missing, so a model's reply shows only once it is finished: " + live);
      }
      return risks;
    }
  }

  /** Registers every subject, or only looks it up if this client may not register schemas. */
  public void prepareSubjects() {
    for (Topic<?> topic : Topic.all()) {
      try {
        connection.registry().protect(namespace.subject(topic), topic.compatibility());
        connection.serde(topic).prepare();
      } catch (UnusableSchemaException e) {
        throw new TopicSetupException(
            e.getMessage() + "\n'muster topics apply' registers this version's schemas.", null);
      }
    }
  }

  private static NewTopic newTopic(
      String name, int partitions, short replication, Map<String, String> settings) {
    var all = new HashMap<>(settings);
    if (replication >= REPLICATION) {
      // Otherwise acks=all means the leader alone while its followers lag.
      all.put(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, "2");
    }
    return new NewTopic(name, partitions, replication).configs(all);
  }

  private static short usualReplication(Admin admin) {
    int brokers = await(admin.describeCluster().nodes(), "count the brokers").size();
    return (short) Math.clamp(brokers, 1, REPLICATION);
  }

  private List<String> names() {
    return plan(namespace, 1, REPLICATION).stream().map(NewTopic::name).toList();
  }

  /** A topic that was created a moment ago may be known to one broker and not to the next. */
  Map<String, Found> find(Admin admin) {
    for (int looks = 1; ; looks++) {
      try {
        Set<String> existing = await(admin.listTopics().names(), "list the topics");
        return describe(admin, names().stream().filter(existing::contains).toList());
      } catch (TopicSetupException e) {
        if (looks == MOST_LOOKS || !(e.getCause() instanceof UnknownTopicOrPartitionException)) {
          throw e;
        }
        LockSupport.parkNanos(LOOK_PAUSE.toNanos());
      }
    }
  }

  private static Map<String, Found> describe(Admin admin, List<String> names) {
    var layouts = await(admin.describeTopics(names).allTopicNames(), "describe the topics");
    var configs = admin.describeConfigs(names.stream().map(TopicSetup::resource).toList());
    Map<String, Found> found = new HashMap<>();
    await(configs.all(), "read the topics' settings")
        .forEach(
            (resource, config) -> {
              var partitions = requireNonNull(layouts.get(resource.name())).partitions();
              int replicas = partitions.getFirst().replicas().size();
              found.put(resource.name(), new Found(partitions.size(), replicas, settings(config)));
            });
    return found;
  }

  /** The settings that each topic would get, without the topics that are refused for theirs. */
  private static Map<String, Map<String, String>> dryRun(Admin admin, List<NewTopic> topics) {
    var trial = admin.createTopics(topics, new CreateTopicsOptions().validateOnly(true));
    Map<String, Map<String, String>> accepted = new HashMap<>();
    for (NewTopic topic : topics) {
      try {
        accepted.put(topic.name(), settings(await(trial.config(topic.name()), "try a topic")));
      } catch (TopicSetupException e) {
        Throwable cause = e.getCause();
        // Refusals of rights are subclasses of the last.
        boolean forSettings =
            cause instanceof PolicyViolationException
                || cause instanceof InvalidRequestException
                || (cause != null && cause.getClass() == InvalidConfigurationException.class);
        if (!forSettings) {
          // Any other failure comes again when the topic is created, and is reported there.
          accepted.put(topic.name(), Map.of());
        }
      }
    }
    return accepted;
  }

  private static Map<String, String> settings(Config config) {
    return config.entries().stream()
        .filter(entry -> entry.value() != null)
        .collect(toMap(ConfigEntry::name, ConfigEntry::value));
  }

  static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  private static void refuse(List<String> problems) {
    if (!problems.isEmpty()) {
      throw new TopicSetupException(
          "the topics are not as Muster needs them:\n  " + String.join("\n  ", problems), null);
    }
  }

  private static void awaitCreation(String name, KafkaFuture<Void> creation) {
    try {
      await(creation, "create " + name);
    } catch (TopicSetupException e) {
      if (e.getCause() instanceof AuthorizationException) {
        throw new TopicSetupException(
            e.getMessage() + "\nHave someone who may create topics run 'muster topics apply'.",
            null);
      }
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  static <T> T await(KafkaFuture<T> future, String action) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw new TopicSetupException("could not " + action + ": " + e.getMessage(), e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new TopicSetupException("interrupted while trying to " + action, e);
    }
  }
}
