package dev.muster.kit.http;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpRequest;
import java.util.UUID;

/** Gives a command the id by which its repeats are known. */
public final class CommandIds {
  private CommandIds() {}

  /** The content is part of the id, so that a key used again cannot swallow another command. */
  public static String of(HttpRequest<?> request, String content) {
    String key =
        request
            .getHeaders()
            .findFirst(Route.IDEMPOTENCY_KEY)
            .orElseGet(() -> UUID.randomUUID().toString());
    return Hashes.sha256(key + content).substring(0, 32);
  }
}
