package dev.muster.config;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Classes from the class path and the jars that {@code plugins} names, opened on first use. */
public final class PluginJars implements AutoCloseable {
  private final ConfigNode node;
  private @Nullable URLClassLoader loader;

  public PluginJars(ConfigNode root) {
    this.node = root.get("plugins");
  }

  /** One new instance of each class that is listed for the service. */
  public <T> List<T> instances(Class<T> service) {
    return listed(service).stream().map(each -> loading(node, each)).toList();
  }

  public <T> List<ServiceLoader.Provider<T>> listed(Class<T> service) {
    return loading(node, () -> ServiceLoader.load(service, loader()).stream().toList());
  }

  private ClassLoader loader() {
    if (loader == null) {
      URL[] jars =
          IntStream.range(0, node.texts().size())
              .mapToObj(i -> url(node.item(i)))
              .toArray(URL[]::new);
      loader = new URLClassLoader(jars, PluginJars.class.getClassLoader());
    }
    return loader;
  }

  @Override
  public void close() {
    try {
      if (loader != null) {
        loader.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Blames a key for a class that cannot be loaded. */
  public static <T> T loading(ConfigNode at, Supplier<T> load) {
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
