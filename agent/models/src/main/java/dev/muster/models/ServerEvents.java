package dev.muster.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import org.jspecify.annotations.Nullable;

/**
 * Reads server-sent events. Their names are not needed, as each format repeats them in the data.
 */
final class ServerEvents {
  private final BufferedReader lines;

  ServerEvents(InputStream in) {
    lines = new BufferedReader(new InputStreamReader(in, UTF_8));
  }

  /** The data of the next event, or null at the end. */
  @Nullable String next() throws IOException {
    var data = new StringBuilder();
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      // An older llama.cpp puts its errors in a field of that name.
      if (line.startsWith("error:")) {
        return "{\"error\":" + line.substring("error:".length()) + "}";
      } else if (line.startsWith("data:")) {
        data.append(line, "data:".length(), line.length()).append('\n');
      } else if (line.isEmpty() && !data.toString().isBlank()) {
        break;
      }
    }
    return data.toString().isBlank() ? null : data.toString().strip();
  }
}
