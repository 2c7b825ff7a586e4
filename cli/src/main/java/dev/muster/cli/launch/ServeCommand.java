package dev.muster.cli.launch;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.ClusterOptions;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.TopicSetup;
import dev.muster.stack.ClusterServices;
import dev.muster.stack.ConfigWatch;
import dev.muster.stack.DataFolder;
import dev.muster.stack.Endpoint;
import dev.muster.stack.Lifetime;
import dev.muster.stack.LocalStack;
import dev.muster.stack.MemorySection;
import dev.muster.stack.Services;
import dev.muster.stack.TriggersSection;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs services against a cluster that is already there. */
@Command(name = "serve", description = "Run services on a Kafka cluster of your own.")
public final class ServeCommand implements Callable<Integer> {
  @Parameters(
      arity = "1..*",
      paramLabel = "SERVICE",
      description = "Any of ${COMPLETION-CANDIDATES}.")
  private List<ServiceName> roles;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "Where state and logs are kept (default: .muster).")
  private Path folder = Path.of(DataFolder.DEFAULT_NAME);

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description =
          "A muster.yaml, for its kafka, schema_registry, artifacts, memory and triggers sections.")
  private @Nullable Path config;

  @Option(
      names = "--no-create-topics",
      description = "Only check the topics, which someone else has created.")
  private boolean onlyCheckTopics;

  @Option(
      names = "--instance-id",
      paramLabel = "ID",
      description =
          "Unique among instances, and the same after a restart (default: one kept in the data folder).")
  private @Nullable String instanceId;

  @Option(
      names = "--advertised-url",
      paramLabel = "URL",
      description = "Where other instances reach this one (default: its host and port).")
  private @Nullable String advertisedUrl;

  @Option(
      names = "--standbys",
      paramLabel = "N",
      description = "Warm copies of each store on other instances (default: 0).")
  private int standbys;

  @Option(names = "--streams", paramLabel = "KEY=VALUE", description = "A Kafka Streams setting.")
  private Map<String, String> streams = new HashMap<>();

  @Option(
      names = "--peer",
      paramLabel = "SERVICE=URL[,URL]",
      description = "For a gateway: where a service is that runs in other processes.")
  private Map<ServiceName, String> peers = new HashMap<>();

  @Mixin private ListenOptions listen;
  @Mixin private ClusterOptions cluster;
  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    var hosted = new ClusterServices(roles, instanceId, advertisedUrl, standbys, streams, peers);
    boolean createTopics = !onlyCheckTopics;
    ConfigWatch watch = config == null ? null : new ConfigWatch(config, output::note);
    ConfigNode project = config == null ? null : ConfigFile.read(config);
    if (project != null) {
      ClusterConfig file = ClusterConfig.read(project);
      cluster.fillFrom(file);
      createTopics &= file.createTopics();
    }
    Connection connection = cluster.connection(ClusterOptions.Address.UNKNOWN);
    boolean runsTriggers = roles.contains(ServiceName.TRIGGERS);
    if (runsTriggers && project == null) {
      throw CliException.badInput("The triggers service needs --config FILE.");
    }
    var triggers = new TriggersSection(runsTriggers ? project : null, connection.namespace());
    var data = new DataFolder(folder);
    try (var lifetime = new Lifetime(() -> output.note("Stopping."))) {
      LocalStack.occupy(data, lifetime);
      hosted.preload();
      MemorySection.apply(roles.contains(ServiceName.MEMORY) ? project : null, data);
      Endpoint http = listen.endpoint();
      if (createTopics) {
        new TopicSetup(connection).create();
      } else {
        new TopicSetup(connection).check();
      }
      Services services = hosted.start(connection, project, data, http, lifetime);
      if (runsTriggers) {
        triggers.apply(services);
      }
      if (watch != null) {
        follow(watch, services, connection.namespace());
        watch.start(project, lifetime);
      }
      services.declareReady();
      output.line("Muster is ready at " + http.url() + ", serving " + EnumSet.copyOf(roles) + ".");
      output.json(Api.body().put("state", "ready").put("server", http.url().toString()));
      return services.supervise(lifetime::await);
    }
  }

  private void follow(ConfigWatch watch, Services services, Namespace namespace) {
    watch.fix("kafka", "schema_registry");
    if (roles.contains(ServiceName.MEMORY)) {
      watch.fix("memory");
    }
    if (roles.contains(ServiceName.GATEWAY)) {
      watch.fix("artifacts");
    }
    if (roles.contains(ServiceName.TRIGGERS)) {
      watch.add(TriggersSection.follower(namespace, edited -> edited.apply(services)));
    }
    services.report(watch);
  }
}
