package dev.muster.cli.distribution;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;

/** The classes of a class path and of the JDK, as files. Of two with one name, the first counts. */
final class Jars implements AutoCloseable {
  private static final String CLASS = ".class";
  private static final String SERVICES = "META-INF/services/";
  private static final Pattern BEAN = Pattern.compile("META-INF/micronaut/([^/]+)/([^/]+)");
  private static final Runtime.Version OLDEST_JAVA = Runtime.Version.parse("21");

  private final List<JarFile> jars = new ArrayList<>();
  private final Map<String, JarFile> homes = new HashMap<>();
  private final Map<String, List<String>> providers = new HashMap<>();
  private final Map<String, Optional<ClassFile>> parsed = new HashMap<>();

  Jars(List<Path> classPath) throws IOException {
    for (Path path : classPath) {
      var jar = new JarFile(path.toFile(), false, ZipFile.OPEN_READ, OLDEST_JAVA);
      jars.add(jar);
      for (JarEntry entry : jar.versionedStream().toList()) {
        String name = entry.getName();
        Matcher bean = BEAN.matcher(name);
        if (name.endsWith(CLASS)) {
          homes.putIfAbsent(name.substring(0, name.length() - CLASS.length()), jar);
        } else if (name.startsWith(SERVICES) && !entry.isDirectory()) {
          byte[] listing = jar.getInputStream(entry).readAllBytes();
          addProviders(name.substring(SERVICES.length()), new String(listing, UTF_8));
        } else if (bean.matches()) {
          addProviders(bean.group(1), bean.group(2));
        }
      }
    }
  }

  List<String> classesUnder(String prefix) {
    return homes.keySet().stream().filter(name -> name.startsWith(prefix)).sorted().toList();
  }

  /** The classes that {@link java.util.ServiceLoader} or Micronaut would find for a type. */
  List<String> providersOf(String type) {
    return providers.getOrDefault(type, List.of());
  }

  Optional<ClassFile> find(String name) {
    return parsed.computeIfAbsent(name, this::read);
  }

  @Override
  public void close() throws IOException {
    for (JarFile jar : jars) {
      jar.close();
    }
  }

  private void addProviders(String service, String listing) {
    listing
        .lines()
        .map(line -> line.replaceFirst("#.*", "").strip().replace('.', '/'))
        .filter(line -> !line.isEmpty())
        .forEach(providers.computeIfAbsent(service.replace('.', '/'), s -> new ArrayList<>())::add);
  }

  private Optional<ClassFile> read(String name) {
    JarFile jar = homes.get(name);
    try (InputStream bytes =
        jar == null
            ? ClassLoader.getPlatformClassLoader().getResourceAsStream(name + CLASS)
            : jar.getInputStream(jar.getEntry(name + CLASS))) {
      String home = jar == null ? "" : Path.of(jar.getName()).getFileName().toString();
      return bytes == null
          ? Optional.empty()
          : Optional.of(new ClassFile(bytes.readAllBytes(), home));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
