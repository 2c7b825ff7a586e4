package dev.muster.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.avro.Schema;

/** The schemas of every release, which ship in this jar under {@code released/}. */
final class ReleasedSchemas {
  private ReleasedSchemas() {}

  /** For each release, oldest first, its named types by full name. */
  static List<Map<String, Schema>> all() {
    return read("index.txt").lines().map(ReleasedSchemas::typesOf).toList();
  }

  static List<Schema> versionsOf(String fullName) {
    return all().stream().map(types -> types.get(fullName)).filter(Objects::nonNull).toList();
  }

  private static Map<String, Schema> typesOf(String release) {
    Schema.Parser parser = new Schema.Parser();
    parser.parse(read(release + ".avsc"));
    return parser.getTypes();
  }

  private static String read(String name) {
    try (InputStream in = ReleasedSchemas.class.getResourceAsStream("released/" + name)) {
      return new String(Objects.requireNonNull(in, name).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
