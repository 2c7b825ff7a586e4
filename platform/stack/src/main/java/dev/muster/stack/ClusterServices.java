package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.kit.ServiceSettings;
import dev.muster.kit.streams.StreamsService;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some of the services, in this process, on a cluster that is already there. */
public final class ClusterServices {
  private static final Set<ServiceName> WITH_STORES =
      Set.of(ServiceName.SCHEDULER, ServiceName.JOURNAL, ServiceName.LEDGER, ServiceName.MEMORY);

  private final List<ServiceName> roles;
  private final @Nullable String instanceId;
  private final @Nullable String ownUrl;
  private final int standbys;
  private final Map<String, String> streams;
  private final Map<String, Object> routing;
  private CompletableFuture<Void> preloaded = CompletableFuture.completedFuture(null);

  /** Checks the options of {@code muster serve}. */
  public ClusterServices(
      List<ServiceName> roles,
      @Nullable String instanceId,
      @Nullable String advertisedUrl,
      int standbys,
      Map<String, String> streams,
      Map<ServiceName, String> peers) {
    if (standbys < 0) {
      throw new InvalidInputException("--standbys cannot be negative.");
    }
    this.roles = roles;
    this.instanceId = instanceId;
    this.standbys = standbys;
    this.streams = streams;
    this.routing = routing(roles, peers);
    this.ownUrl = advertisedUrl == null ? null : origin("--advertised-url", advertisedUrl);
  }

  /** Loads code while the caller asks the brokers. Logging must have been set up before. */
  public void preload() {
    preloaded =
        CompletableFuture.runAsync(this::load, work -> Thread.ofPlatform().daemon().start(work));
  }

  private void load() {
    Topic.all().forEach(Topic::schema);
    Services.preload();
    if (roles.stream().anyMatch(WITH_STORES::contains)) {
      StreamsService.preload();
    }
  }

  /**
   * Returns once the services run; the caller declares them ready. The folder is occupied, and the
   * topics are there.
   */
  public Services start(
      Connection connection,
      @Nullable ConfigNode project,
      DataFolder data,
      Endpoint http,
      Lifetime lifetime)
      throws IOException, InterruptedException {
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
    preloaded.join();
    Services services = lifetime.add(Services.start(roles, properties, beans.toArray()));
    http.checkServed();
    services.awaitRunning();
    return services;
  }

  /** Tells a gateway which services are not in its process, and where each is if that is known. */
  private static Map<String, Object> routing(
      List<ServiceName> roles, Map<ServiceName, String> peers) {
    boolean gateway = roles.contains(ServiceName.GATEWAY);
    if (peers.containsKey(ServiceName.GATEWAY) || (!gateway && !peers.isEmpty())) {
      throw new InvalidInputException("--peer tells a gateway where the other services are.");
    }
    Map<String, Object> routing = new HashMap<>(Map.of("muster.distributed", true));
    for (ServiceName role : ServiceName.values()) {
      if (roles.contains(role) && peers.containsKey(role)) {
        throw new InvalidInputException(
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
      throw new InvalidInputException(
          option + " needs a URL such as http://host:7700, not " + Spelling.quote(url) + ".");
    }
    return bare;
  }
}
