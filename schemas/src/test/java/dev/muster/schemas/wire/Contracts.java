package dev.muster.schemas.wire;

import dev.muster.schemas.common.Contract;
import dev.muster.schemas.task.TaskRequest;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;

/** Every generated record class. */
final class Contracts {
  private Contracts() {}

  static List<Class<? extends SpecificRecord>> all()
      throws IOException, URISyntaxException, ClassNotFoundException {
    Path root =
        Path.of(TaskRequest.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<Class<? extends SpecificRecord>> types = new ArrayList<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.sorted().toList()) {
        String name = root.relativize(file).toString().replace(File.separatorChar, '.');
        if (name.endsWith(".class") && !name.contains("$")) {
          Class<?> type = Class.forName(name.substring(0, name.length() - ".class".length()));
          if (type.getSuperclass() == Contract.class) {
            types.add(type.asSubclass(SpecificRecord.class));
          }
        }
      }
    }
    return types;
  }
}
