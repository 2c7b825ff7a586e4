package dev.muster.gateway.artifact;

import static dev.muster.schemas.common.ArtifactIds.SCHEME;

import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MediaType;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Error;
import io.micronaut.http.server.types.files.StreamedFile;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Stores and serves artifacts, never holding one in memory. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class ArtifactRoutes {

  private final BlobStore store;

  ArtifactRoutes(BlobStore store) {
    this.store = store;
  }

  @Serves(Route.STORE_ARTIFACT)
  HttpResponse<byte[]> put(@Body @Nullable InputStream content) throws IOException {
    Path spooled = Files.createTempFile(store.spoolFolder(), "upload", "");
    try {
      MessageDigest digest = Hashes.digest();
      long size;
      try (OutputStream file = new DigestOutputStream(Files.newOutputStream(spooled), digest)) {
        size = content == null ? 0 : content.transferTo(file);
      }
      String hash = HexFormat.of().formatHex(digest.digest());
      store.put(hash, spooled);
      return Replies.json(
              PlainJson.mapper()
                  .createObjectNode()
                  .put("ref", SCHEME + hash)
                  .put("size_bytes", size))
          .status(HttpStatus.CREATED);
    } finally {
      Files.deleteIfExists(spooled);
    }
  }

  /** The store's trouble is an outage to the caller, who may try again. */
  @Error
  HttpResponse<byte[]> unavailable(IOException failure) {
    return ApiException.unavailable("The artifact store failed: " + failure.getMessage()).reply();
  }

  @Serves(Route.ARTIFACT)
  HttpResponse<StreamedFile> get(String ref) throws IOException {
    if (!ref.matches(SCHEME + "[0-9a-f]{64}")) {
      throw ApiException.badRequest("A reference is " + SCHEME + " and 64 hex digits.");
    }
    BlobStore.Content content =
        store
            .open(ref.substring(SCHEME.length()))
            .orElseThrow(() -> ApiException.notFound("There is no artifact " + ref + "."));
    // Never a type that a browser would render: the content is whatever a tool returned.
    MediaType type = MediaType.APPLICATION_OCTET_STREAM_TYPE;
    return HttpResponse.ok(new StreamedFile(content.bytes(), type, 0, content.size()))
        .contentType(type)
        .header(HttpHeaders.CONTENT_DISPOSITION, "attachment")
        .header(HttpHeaders.CACHE_CONTROL, "no-store");
  }
}
