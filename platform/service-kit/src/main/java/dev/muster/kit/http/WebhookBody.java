package dev.muster.kit.http;

import dev.muster.schemas.common.Limits;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.ServerHttpRequest;
import java.io.IOException;
import java.io.InputStream;

/** Reads what anyone may send, and so never more of it than a task could take. */
public final class WebhookBody {
  private WebhookBody() {}

  /** Blocks, and gives the bytes as they were sent. */
  public static byte[] read(HttpRequest<?> request) {
    try (InputStream body = ((ServerHttpRequest<?>) request).byteBody().toInputStream()) {
      if (request.getContentLength() <= Limits.WEBHOOK_BYTES) {
        byte[] bytes = body.readNBytes(Limits.WEBHOOK_BYTES + 1);
        if (bytes.length <= Limits.WEBHOOK_BYTES) {
          return bytes;
        }
      }
    } catch (IOException e) {
      throw ApiException.badRequest("The body broke off.");
    }
    throw new ApiException(
        HttpStatus.REQUEST_ENTITY_TOO_LARGE,
        "too_large",
        "A webhook's body may take " + Limits.WEBHOOK_BYTES + " bytes.");
  }
}
