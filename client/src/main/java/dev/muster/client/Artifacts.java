package dev.muster.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A stack's store of values that are too large for a record. A reference is {@code sha256:} and the
 * hash of the content, so storing the same bytes again changes nothing. Safe for many threads.
 */
public final class Artifacts {
  private static final Pattern REFERENCE = Pattern.compile("sha256:[0-9a-f]{64}");
  private static final int CONNECT_MILLIS = 5_000;
  private static final int REPLY_MILLIS = 60_000;

  private final String url;
  private final @Nullable String token;

  private Artifacts(String url, @Nullable String token) {
    this.url = url;
    this.token = token;
  }

  /** The store of the stack at {@code server}, with a bearer token if the stack needs one. */
  public static Artifacts at(URI server, @Nullable String token) {
    return new Artifacts(server.toString().replaceAll("/+$", "") + "/api/v1/artifacts", token);
  }

  /** Stores the bytes durably, and returns their reference. */
  public String put(byte[] content) {
    return put(new ByteArrayInputStream(content), content.length);
  }

  /** Stores the file's content durably, and returns its reference. */
  public String put(Path file) {
    try (InputStream content = Files.newInputStream(file)) {
      return put(content, Files.size(file));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file, e);
    }
  }

  private String put(InputStream content, long size) {
    try {
      HttpURLConnection http = connect(url);
      http.setDoOutput(true);
      http.setFixedLengthStreamingMode(size);
      http.setRequestProperty("Content-Type", "application/octet-stream");
      try (OutputStream body = http.getOutputStream()) {
        content.transferTo(body);
      }
      try (InputStream reply = reply(http)) {
        return PlainJson.parse(new String(reply.readAllBytes(), UTF_8)).path("ref").asText();
      }
    } catch (IOException e) {
      throw new MusterException("Cannot store an artifact of " + size + " bytes at " + url, e);
    }
  }

  /** Reads a whole artifact into memory. */
  public byte[] get(String reference) {
    try (InputStream content = open(reference)) {
      return content.readAllBytes();
    } catch (IOException e) {
      throw unreadable(reference, e);
    }
  }

  /** Streams an artifact; the caller closes the stream. */
  public InputStream open(String reference) {
    if (!REFERENCE.matcher(reference).matches()) {
      throw new InvalidInputException(
          "'" + reference + "' is not an artifact reference, which is sha256: and 64 hex digits");
    }
    try {
      return reply(connect(url + "/" + reference));
    } catch (IOException e) {
      throw unreadable(reference, e);
    }
  }

  private MusterException unreadable(String reference, IOException cause) {
    return new MusterException("Cannot read the artifact " + reference + " at " + url, cause);
  }

  private HttpURLConnection connect(String target) throws IOException {
    var http = (HttpURLConnection) URI.create(target).toURL().openConnection();
    http.setConnectTimeout(CONNECT_MILLIS);
    http.setReadTimeout(REPLY_MILLIS);
    http.setInstanceFollowRedirects(false);
    if (token != null) {
      http.setRequestProperty("Authorization", "Bearer " + token);
    }
    return http;
  }

  private static InputStream reply(HttpURLConnection http) throws IOException {
    int status = http.getResponseCode();
    if (status < HttpURLConnection.HTTP_MULT_CHOICE) {
      return http.getInputStream();
    }
    try (InputStream error = http.getErrorStream()) {
      String message = "HTTP " + status;
      if (error != null && String.valueOf(http.getContentType()).startsWith("application/json")) {
        String body = new String(error.readAllBytes(), UTF_8);
        message = PlainJson.parse(body).at("/error/message").asText(message);
      }
      if (status == HttpURLConnection.HTTP_NOT_FOUND) {
        throw new InvalidInputException(message);
      }
      throw new IOException(message);
    }
  }
}
