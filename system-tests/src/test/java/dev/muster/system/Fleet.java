package dev.muster.system;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.ClusterOptions;
import dev.muster.cli.connection.Stack;
import dev.muster.infra.Ports;
import dev.muster.infra.registry.StandaloneRegistry;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import picocli.CommandLine;

/**
 * Muster as a company runs it: brokers, a registry, services and workers, each a {@link Node} that
 * can be killed, paused and started again by itself. The folder holds the workers' muster.yaml.
 *
 * <p>Add services first, then a gateway, then workers. None of those waits; {@link #awaitReady}
 * does, so that they start side by side.
 */
final class Fleet implements AutoCloseable {
  static final Path CURRENT = MusterProcess.CHECKOUT.resolve("muster");

  private final Path folder;
  private final List<Node> nodes = new CopyOnWriteArrayList<>();
  private final Map<String, List<Node>> services = new LinkedHashMap<>();
  private String brokers;
  private String registry;
  private Function<String, List<Object>> credentials = role -> List.of();
  private Map<String, String> environment = Map.of();
  private Path launcher = CURRENT;
  private Node gateway;

  private Fleet(Path folder) {
    this.folder = folder;
  }

  /** Returns once the nodes {@code broker-0} and on, and {@code registry}, are ready. */
  static Fleet start(Path folder, int brokers) {
    return start(folder, brokers, "", List.of());
  }

  /** The same, with more broker settings and more arguments for {@link StandaloneRegistry}. */
  static Fleet start(Path folder, int brokers, String settings, List<String> registryTls) {
    var fleet = new Fleet(folder);
    try {
      fleet.nodes.addAll(Brokers.start(folder.resolve("nodes"), brokers, settings));
      fleet.brokers =
          fleet.nodes.stream()
              .map(node -> Ports.LOOPBACK + ":" + node.port())
              .collect(Collectors.joining(","));
      fleet.startRegistry(registryTls);
      return fleet.awaitReady();
    } catch (RuntimeException | AssertionError e) {
      fleet.close();
      throw e;
    }
  }

  /** On a Kafka and a registry that the caller runs. */
  static Fleet on(Path folder, String brokers, String registry) {
    var fleet = new Fleet(folder);
    fleet.brokers = brokers;
    fleet.registry = registry;
    return fleet;
  }

  /** Other processes on the same brokers and registry. */
  Fleet beside(Path other) {
    return on(other, brokers, registry);
  }

  /** Starts the processes from now on with the script of some release. */
  void useRelease(Path script) {
    launcher = script;
  }

  /** Gives the processes from now on more options by their role, and more variables. */
  void use(Function<String, List<Object>> options, Map<String, String> variables) {
    credentials = options;
    environment = variables;
  }

  /** Runs {@code topics apply} as the role {@code admin}. */
  Result applyTopics(Object... options) {
    return Cluster.inThisJvm(words(List.of("topics", "apply"), List.of(options), access("admin")))
        .expectExit(0);
  }

  /**
   * Starts {@code serve} with services that spaces separate. The first is its role. It takes the
   * port and the folder of an ended node of the same name.
   */
  Node serve(String name, String names, Object... options) {
    List<String> roles = List.of(names.split(" "));
    List<Node> ended = nodes.stream().filter(node -> node.name().equals(name)).toList();
    int port = ended.isEmpty() ? Node.freePort() : ended.getFirst().port();
    nodes.removeAll(ended);
    services.values().forEach(instances -> instances.removeAll(ended));
    Path data = folder.resolve("nodes").resolve(name);
    List<Object> peers = new ArrayList<>();
    if (roles.contains("gateway")) {
      services.forEach(
          (service, instances) -> {
            if (!roles.contains(service) && !service.equals("gateway")) {
              var urls = instances.stream().map(node -> node.url().toString()).toList();
              peers.add("--peer=" + service + "=" + String.join(",", urls));
            }
          });
    }
    List<Object> own = List.of("--port", port, "--data", data, "--no-create-topics");
    var command =
        words(List.of("serve"), roles, own, peers, List.of(options), access(roles.getFirst()));
    Node node = add(name, data, port, command);
    roles.forEach(role -> services.computeIfAbsent(role, key -> new ArrayList<>()).add(node));
    if (roles.contains("gateway") && (gateway == null || ended.contains(gateway))) {
      gateway = node;
    }
    return node;
  }

  /** Starts a worker on the folder's muster.yaml, with the first gateway. */
  Node worker(String name) {
    var command = words(List.of("worker", "--server", gateway.url()), access("worker"));
    return add(name, folder.resolve(".muster"), 0, command);
  }

  Fleet awaitReady() {
    nodes.forEach(Node::awaitReady);
    return this;
  }

  List<Node> nodes() {
    return List.copyOf(nodes);
  }

  Node node(String name) {
    return nodes.stream().filter(node -> node.name().equals(name)).findFirst().orElseThrow();
  }

  /** The first one. */
  Node gateway() {
    return gateway;
  }

  /** Runs a command against the first gateway, in the test's JVM. Give files by absolute path. */
  Result muster(Object... args) {
    return Cluster.inThisJvm(
        words(List.of(args), List.of("--server", gateway.url()), access("admin")));
  }

  /** Starts a command in a process of its own, with a role's access to Kafka and the registry. */
  MusterProcess command(String role, Object... args) {
    return launch(launcher, environment, words(List.of(args), access(role)).toArray());
  }

  /** Reads a route under {@code /api/v1/} through the first gateway. */
  JsonNode get(String path) {
    return Stack.at(gateway.url()).api().get(path);
  }

  /** Needs no service, only the brokers and the registry. */
  Connection connection() {
    return connection("admin");
  }

  Connection connection(String role) {
    String[] options = words(access(role)).map(Object::toString).toArray(String[]::new);
    return CommandLine.populateCommand(new ClusterOptions(), options)
        .connection(ClusterOptions.Address.UNKNOWN);
  }

  /** Every committed value of a topic so far. */
  <V extends SpecificRecord> List<V> read(Topic<V> topic) {
    return Cluster.read(connection(), topic);
  }

  /** The options that name the brokers and the registry, with a role's credentials. */
  List<Object> access(String role) {
    var address = List.of("--bootstrap-servers", brokers, "--schema-registry-url", registry);
    return words(address, credentials.apply(role)).toList();
  }

  @Override
  public void close() {
    nodes.reversed().forEach(Node::kill);
  }

  private void startRegistry(List<String> tls) {
    int port = Node.freePort();
    Path file = folder.resolve("nodes/registry.jsonl");
    String[] arguments =
        words(List.of(StandaloneRegistry.class.getName(), port, file), tls)
            .map(Object::toString)
            .toArray(String[]::new);
    nodes.add(
        new Node(
            "registry", file, port, "is ready", () -> Node.java("registry", folder, arguments)));
    registry = (tls.isEmpty() ? "http://" : "https://") + Ports.LOOPBACK + ":" + port;
  }

  private Node add(String name, Path data, int port, Stream<Object> command) {
    Object[] args = command.toArray();
    Map<String, String> variables = environment;
    Path script = launcher;
    var node = new Node(name, data, port, "is ready", () -> launch(script, variables, args));
    nodes.add(node);
    return node;
  }

  private MusterProcess launch(Path script, Map<String, String> variables, Object[] args) {
    List<String> command = words(List.of(script), List.of(args)).map(Object::toString).toList();
    return MusterProcess.launch(args[0].toString(), folder, variables, command);
  }

  private static Stream<Object> words(List<?>... parts) {
    return Stream.of(parts).flatMap(List::stream);
  }
}
