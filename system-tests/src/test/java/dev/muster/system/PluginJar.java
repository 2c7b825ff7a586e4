package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.api.Agent;
import dev.muster.api.ModelProvider;
import dev.muster.api.Tool;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Packs the agents, tools and providers that are nested in a class, for {@code plugins} in a
 * muster.yaml.
 */
final class PluginJar {
  private PluginJar() {}

  static void write(Path file, Class<?> host) throws IOException {
    try (var jar = new JarOutputStream(Files.newOutputStream(file))) {
      for (Class<?> service : List.of(Agent.class, Tool.class, ModelProvider.class)) {
        jar.putNextEntry(new JarEntry("META-INF/services/" + service.getName()));
        jar.write(
            Stream.of(host.getNestMembers())
                .filter(service::isAssignableFrom)
                .map(Class::getName)
                .collect(Collectors.joining("\n"))
                .getBytes(UTF_8));
      }
      for (Class<?> type : host.getNestMembers()) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(name));
        try (InputStream bytes = Objects.requireNonNull(type.getResourceAsStream("/" + name))) {
          bytes.transferTo(jar);
        }
      }
    }
  }
}
