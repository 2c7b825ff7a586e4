package dev.muster.cli.launch;

import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.setup.ArtifactsSection;
import dev.muster.cli.stack.Api;
import dev.muster.cli.stack.ClusterOptions;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.TopicSetup;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
      description = "A muster.yaml, for its kafka, schema_registry, artifacts and memory sections.")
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
    if (standbys < 0) {
      throw CliException.badInput("--standbys cannot be negative.");
    }
    Map<String, Object> routing = routing();
    String ownUrl = advertisedUrl == null ? null : origin("--advertised-url", advertisedUrl);
    boolean createTopics = !onlyCheckTopics;
    ConfigNode project = config == null ? null : ConfigFile.read(config);
    if (project != null) {
      ClusterConfig file = ClusterConfig.read(project);
      cluster.fillFrom(file);
      createTopics &= file.createTopics();
    }
    Connection connection = cluster.connection(ClusterOptions.Address.UNKNOWN);
    var data = new DataFolder(folder);
    try (var lifetime = new Lifetime(() -> output.note("Stopping."))) {
      LocalStack.occupy(data, lifetime);
      MemorySection.apply(roles.contains(ServiceName.MEMORY) ? project : null, data);
      Endpoint http = listen.endpoint();
      if (createTopics) {
        new TopicSetup(connection).create();
      } else {
        new TopicSetup(connection).check();
      }
      var settings =
          new ServiceSettings(
              data.state(),
              instanceId != null ? instanceId : data.instanceId(),
              ownUrl != null ? ownUrl : http.urlForOthers().toString(),
              standbys,
              streams);
      var properties = new HashMap<>(data.properties());
      properties.putAll(http.properties());
      properties.put("muster.stack.registry-url", connection.registry().url());
      properties.putAll(routing);
      List<Object> beans = new ArrayList<>(List.of(connection, settings));
      if (project != null && roles.contains(ServiceName.GATEWAY)) {
        ArtifactsSection.open(project, connection.namespace())
            .ifPresent(
                store -> {
                  properties.remove(DataFolder.ARTIFACTS_PROPERTY);
                  beans.add(lifetime.add(store));
                });
      }
      Services services = lifetime.add(Services.start(roles, properties, beans.toArray()));
      services.awaitRunning();
      services.declareReady();
      output.line("Muster is ready at " + http.url() + ", serving " + EnumSet.copyOf(roles) + ".");
      output.json(Api.body().put("state", "ready").put("server", http.url().toString()));
      return services.supervise(lifetime::await);
    }
  }

  /** Tells a gateway which services are not in its process, and where each is if that is known. */
  private Map<String, Object> routing() {
    boolean gateway = roles.contains(ServiceName.GATEWAY);
    if (peers.containsKey(ServiceName.GATEWAY) || (!gateway && !peers.isEmpty())) {
      throw CliException.badInput("--peer tells a gateway where the other services are.");
    }
    Map<String, Object> routing = new HashMap<>(Map.of("muster.distributed", true));
    for (ServiceName role : ServiceName.values()) {
      if (roles.contains(role) && peers.containsKey(role)) {
        throw CliException.badInput(
            "This process serves " + role + ", so it needs no such --peer.");
      }
      if (gateway && !roles.contains(role)) {
        routing.put(
            "muster.peers." + role,
            Stream.ofNullable(peers.get(role))
                .flatMap(urls -> Stream.of(urls.split(",", -1)))
                .map(url -> origin("--peer", url))
                .collect(Collectors.joining(" ")));
      }
    }
    return routing;
  }

  private static String origin(String option, String url) {
    String bare = url.strip().replaceAll("/$", "");
    if (!bare.matches("https?://([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:]+])(:\\d{1,5})?")) {
      throw CliException.badInput(
          option + " needs a URL such as http://host:7700, not " + Spelling.quote(url) + ".");
    }
    return bare;
  }
}
