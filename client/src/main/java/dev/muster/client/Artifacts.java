package dev.muster.client;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.routes.ApiClient.RawReply;
import dev.muster.schemas.routes.Route;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A stack's store of values that are too large for a record. A reference is {@code sha256:} and the
 * hash of the content, so storing the same bytes again changes nothing. Safe for many threads.
 */
public final class Artifacts {
  private static final Pattern REFERENCE = Pattern.compile("sha256:[0-9a-f]{64}");

  private final ApiClient api;

  private Artifacts(ApiClient api) {
    this.api = api;
  }

  /** The store of the stack at {@code server}, with a bearer token if the stack needs one. */
  public static Artifacts at(URI server, @Nullable String token) {
    return new Artifacts(ApiClient.at(server, token, Duration.ofMinutes(1)));
  }

  /** The same store, trusting the CAs of a PEM file in place of {@code MUSTER_CA_FILE}. */
  public Artifacts trusting(Path caFile) {
    return new Artifacts(api.trusting(caFile));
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
      Route route = Route.STORE_ARTIFACT;
      var upload = new ApiClient.Upload(route.consumes(), content, size);
      return checked(api.stream(route.method(), route.path(), upload))
          .read()
          .json()
          .path("ref")
          .asText();
    } catch (IOException e) {
      throw new MusterException("Cannot store an artifact of " + size + " bytes at " + api, e);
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
      return checked(api.stream("GET", Route.ARTIFACT.path(reference), null)).body();
    } catch (IOException e) {
      throw unreadable(reference, e);
    }
  }

  private MusterException unreadable(String reference, IOException cause) {
    return new MusterException("Cannot read the artifact " + reference + " at " + api, cause);
  }

  private static RawReply checked(RawReply reply) throws IOException {
    if (reply.status() < 300) {
      return reply;
    }
    String message = reply.read().errorOr("HTTP " + reply.status());
    if (reply.status() == 404) {
      throw new InvalidInputException(message);
    }
    // A refusal has a type of its own, since asking again would not help.
    boolean outage = reply.status() >= 502 && reply.status() <= 504;
    throw outage ? new IOException(message) : new ProtocolException(message);
  }
}
