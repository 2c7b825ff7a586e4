package dev.muster.worker.catalog;

import dev.muster.api.Agent;
import dev.muster.api.Tool;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Spelling;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Java agents and tools, from the class path and the jars that {@code plugins} names. */
final class Plugins {
  private final ConfigNode node;
  private final ClassLoader loader;

  Plugins(ConfigNode node) {
    this.node = node;
    URL[] jars =
        IntStream.range(0, node.texts().size())
            .mapToObj(i -> url(node.item(i)))
            .toArray(URL[]::new);
    this.loader = new URLClassLoader(jars, Plugins.class.getClassLoader());
  }

  List<Tool> tools() {
    return loading(
        node,
        () ->
            ServiceLoader.load(Tool.class, loader).stream()
                .map(ServiceLoader.Provider::get)
                .toList());
  }

  /** Reads the keys of an agent of the kind {@code java}. */
  Agent agent(ConfigNode own) {
    own.allowOnly(List.of("class"));
    ConfigNode named = own.get("class");
    var providers = new TreeMap<String, ServiceLoader.Provider<Agent>>();
    loading(node, () -> ServiceLoader.load(Agent.class, loader).stream().toList())
        .forEach(each -> providers.put(each.type().getName(), each));
    ServiceLoader.Provider<Agent> provider = providers.get(named.as(String.class));
    if (provider == null) {
      throw named.error(
          Spelling.unknown("class", named.as(String.class), providers.keySet())
              + " (a jar under plugins must list it in META-INF/services/"
              + Agent.class.getName()
              + ")");
    }
    return loading(named, provider);
  }

  private static <T> T loading(ConfigNode at, Supplier<T> load) {
    try {
      return load.get();
    } catch (ServiceConfigurationError | LinkageError e) {
      throw at.error(
          "cannot be loaded: "
              + e.getMessage()
              + (e.getCause() == null ? "" : ": " + e.getCause()));
    }
  }

  private static URL url(ConfigNode jar) {
    try {
      return jar.file().toUri().toURL();
    } catch (MalformedURLException e) {
      throw jar.error(e.toString());
    }
  }
}
