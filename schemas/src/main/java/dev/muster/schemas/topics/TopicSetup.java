package dev.muster.schemas.topics;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.muster.schemas.topics.Topic.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates a namespace's topics and subjects, and checks those that someone else created. */
public final class TopicSetup {
  private final Connection connection;

  public TopicSetup(Connection connection) {
    this.connection = connection;
  }

  /** Creates what is missing with one partition and the broker's replication factor. */
  public void create() {
    create(1, Optional.empty());
  }

  /**
   * Creates the missing topics, checks the others, and registers every subject. Several processes
   * may do this at once.
   *
   * @param partitions for the topics that may have more than one
   */
  public void create(int partitions, Optional<Short> replication) {
    try (Admin admin = connection.admin()) {
      Set<String> existing = await(admin.listTopics().names(), "list the topics");
      List<Topic<?>> present = new ArrayList<>();
      List<NewTopic> missing = new ArrayList<>();
      for (Topic<?> topic : Topic.all()) {
        String name = connection.name(topic);
        if (existing.contains(name)) {
          present.add(topic);
        } else {
          Optional<Integer> count = Optional.of(topic.is(Trait.ORDERED) ? 1 : partitions);
          missing.add(new NewTopic(name, count, replication).configs(topic.settings()));
        }
      }
      refuse(problems(admin, present));
      admin.createTopics(missing).values().forEach(TopicSetup::awaitCreation);
    }
    for (Topic<?> topic : Topic.all()) {
      connection.registry().protect(connection.namespace().subject(topic), topic.compatibility());
      connection.serde(topic).prepare();
    }
  }

  /** Throws {@link TopicSetupException} unless every topic exists with settings that will do. */
  public void check() {
    refuse(problems());
  }

  /** One sentence for each topic that is missing and each setting that will not do. */
  public List<String> problems() {
    try (Admin admin = connection.admin()) {
      Set<String> existing = await(admin.listTopics().names(), "list the topics");
      List<String> problems = new ArrayList<>();
      List<Topic<?>> present = new ArrayList<>();
      for (Topic<?> topic : Topic.all()) {
        if (existing.contains(connection.name(topic))) {
          present.add(topic);
        } else {
          problems.add(connection.name(topic) + " is missing, or this user may not describe it");
        }
      }
      problems.addAll(problems(admin, present));
      return problems;
    }
  }

  private List<String> problems(Admin admin, List<Topic<?>> topics) {
    List<String> names = topics.stream().map(connection::name).toList();
    Map<String, TopicDescription> descriptions =
        await(admin.describeTopics(names).allTopicNames(), "describe the topics");
    Map<ConfigResource, Config> configs =
        await(
            admin.describeConfigs(names.stream().map(TopicSetup::resource).toList()).all(),
            "read the topics' settings");
    List<String> problems = new ArrayList<>();
    configs.forEach(
        (resource, config) -> {
          String name = resource.name();
          int partitions = requireNonNull(descriptions.get(name)).partitions().size();
          Map<String, String> settings =
              config.entries().stream()
                  .filter(entry -> entry.value() != null)
                  .collect(toMap(ConfigEntry::name, ConfigEntry::value));
          TopicRules.problems(Topic.named(name), partitions, settings)
              .forEach(problem -> problems.add(name + " " + problem));
        });
    problems.sort(null);
    return problems;
  }

  private static ConfigResource resource(String topic) {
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
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }

  private static <T> T await(KafkaFuture<T> future, String action) {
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
