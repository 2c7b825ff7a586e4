package dev.muster.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.StringJoiner;

/** Reads server-sent events, and keeps what is needed to go on in another stream. */
final class EventReader {
  private String lastId = "";
  private Duration retry = Duration.ofSeconds(1);

  /** The next event's data, or nothing at the end of the stream. */
  Optional<String> next(InputStream stream) throws IOException {
    var data = new StringJoiner("\n");
    String id = lastId;
    for (var line = line(stream); line.isPresent(); line = line(stream)) {
      String[] field = line.get().split(": ?", 2);
      String value = field.length > 1 ? field[1] : "";
      if (line.get().isEmpty()) {
        lastId = id;
        return Optional.of(data.toString());
      } else if (field[0].equals("data") && data.add(value).length() > JsonRpc.MESSAGE_BYTES) {
        throw new IOException(JsonRpc.TOO_LARGE);
      } else if (field[0].equals("id")) {
        id = value;
      } else if (field[0].equals("retry") && value.matches("\\d{1,9}")) {
        retry = Duration.ofMillis(Long.parseLong(value));
      }
    }
    return Optional.empty();
  }

  String lastId() {
    return lastId;
  }

  Duration retry() {
    return retry;
  }

  /** The next whole line, without its end. */
  static Optional<String> line(InputStream stream) throws IOException {
    var line = new ByteArrayOutputStream();
    for (int next = stream.read(); next >= 0; next = stream.read()) {
      if (next == '\n') {
        return Optional.of(line.toString(UTF_8));
      } else if (line.size() == JsonRpc.MESSAGE_BYTES) {
        throw new IOException(JsonRpc.TOO_LARGE);
      } else if (next != '\r') {
        line.write(next);
      }
    }
    return Optional.empty();
  }
}
