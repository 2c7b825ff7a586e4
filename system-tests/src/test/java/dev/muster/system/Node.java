package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.infra.InUseException;
import dev.muster.infra.Ports;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ApiClient;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;

/** One process of a {@link Fleet}. It keeps its port and its folder from one start to the next. */
final class Node {
  /** Below the ports of outgoing connections, which could take one while its node is down. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(ThreadLocalRandom.current().nextInt(12_000, 30_000));

  private final String name;
  private final Path data;
  private final int port;
  private final String readyText;
  private final Supplier<MusterProcess> launcher;
  private volatile MusterProcess process;

  /** Starts the process, and does not wait for it. */
  Node(String name, Path data, int port, String readyText, Supplier<MusterProcess> launcher) {
    this.name = name;
    this.data = data;
    this.port = port;
    this.readyText = readyText;
    this.launcher = launcher;
    this.process = launcher.get();
  }

  static int freePort() {
    while (true) {
      try {
        return Ports.claim(NEXT_PORT.incrementAndGet());
      } catch (InUseException taken) {
        continue;
      }
    }
  }

  /** Runs a main class of the build or of the tests, with the classes that the build saved. */
  static MusterProcess java(String name, Path folder, String... arguments) {
    Path built = MusterProcess.CHECKOUT.resolve("cli/target");
    String saved = "java-" + System.getProperty("java.version") + ".jsa";
    var words = new ArrayList<>(List.of("-XX:SharedArchiveFile=" + built.resolve(saved)));
    words.addAll(List.of(arguments));
    String classPath =
        built.resolve("lib/muster.jar") + ":" + System.getProperty("java.class.path");
    return javaOn(classPath, name, folder, words);
  }

  static MusterProcess javaOn(String classPath, String name, Path folder, List<String> arguments) {
    var command = new ArrayList<String>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(List.of("-Xlog:disable", "-Dlogback.configurationFile=logback-broker.xml"));
    command.addAll(arguments);
    return MusterProcess.launch(name, folder, Map.of("CLASSPATH", classPath), command);
  }

  String name() {
    return name;
  }

  Path data() {
    return data;
  }

  int port() {
    return port;
  }

  URI url() {
    return URI.create("http://" + Ports.LOOPBACK + ":" + port);
  }

  /** Whether it is the active scheduler, which alone has metrics of slots. */
  boolean schedules() {
    try (InputStream metrics = url().resolve("/metrics").toURL().openStream()) {
      return new String(metrics.readAllBytes(), StandardCharsets.UTF_8).contains("muster_slots");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** What {@code /health} answers, whatever its status, or why it does not. */
  String health() {
    try {
      return ApiClient.at(url(), null, Duration.ofSeconds(10)).call("GET", "/health", null).text();
    } catch (IOException e) {
      return e.toString();
    }
  }

  /** What {@code /health} warns of. */
  JsonNode warnings() throws IOException {
    return warningsAt(url());
  }

  static JsonNode warningsAt(URI server) throws IOException {
    try (InputStream health = server.resolve("/health").toURL().openStream()) {
      return PlainJson.mapper().readTree(health).required("warnings");
    }
  }

  /** The process of the latest start. */
  MusterProcess process() {
    return process;
  }

  /** Starts it again after it has ended, and does not wait for it. */
  Node start() {
    assertThat(process.isAlive()).as("%s is running", name).isFalse();
    process = launcher.get();
    return this;
  }

  Node awaitReady() {
    process.awaitOutput(readyText);
    return this;
  }

  /** As {@code kill -9}. */
  Node kill() {
    process.kill();
    return this;
  }

  /** Sends SIGTERM, and waits for the end. */
  Node stop() {
    process.signal("TERM");
    process.awaitExit();
    return this;
  }

  Node pause() {
    process.signal("STOP");
    return this;
  }

  Node resume() {
    process.signal("CONT");
    return this;
  }

  /** Deletes the stores of a service that is not running. */
  Node wipeState() {
    assertThat(process.isAlive()).as("%s is running", name).isFalse();
    try {
      if (Files.exists(data.resolve("state"))) {
        Utils.delete(data.resolve("state").toFile());
      }
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return name;
  }
}
