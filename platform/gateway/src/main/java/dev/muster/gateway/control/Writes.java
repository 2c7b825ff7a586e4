package dev.muster.gateway.control;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.RefusalCode;
import io.micronaut.http.HttpStatus;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What all writes share: how a body is read, and how a refusal is told. */
final class Writes {
  private Writes() {}

  /** The body as a JSON object; none counts as an empty one. */
  static ObjectNode body(@Nullable String text) {
    if (text == null || text.isBlank()) {
      return PlainJson.mapper().createObjectNode();
    }
    if (text.length() > Limits.COMMAND_BYTES) {
      throw refusal(RefusalCode.TOO_LARGE, "The body is over " + Limits.COMMAND_BYTES + " bytes.");
    }
    if (!(PlainJson.parse(text) instanceof ObjectNode object)) {
      throw ApiException.badRequest("The body must be a JSON object.");
    }
    return object;
  }

  /** As {@link #body(String)}, with no keys but these: the rest of a command is in its path. */
  static ObjectNode body(@Nullable String text, List<String> keys) {
    ObjectNode body = body(text);
    body.forEachEntry(
        (key, value) -> {
          if (!keys.contains(key)) {
            throw ApiException.badRequest(Spelling.unknown("key", key, keys));
          }
        });
    return body;
  }

  static ApiException refusal(RefusalCode code, String message) {
    HttpStatus status =
        switch (code) {
          case NOT_FOUND -> HttpStatus.NOT_FOUND;
          case INVALID, UNDECODABLE -> HttpStatus.BAD_REQUEST;
          case TOO_LARGE -> HttpStatus.REQUEST_ENTITY_TOO_LARGE;
          case INTERNAL -> HttpStatus.INTERNAL_SERVER_ERROR;
          default -> HttpStatus.CONFLICT;
        };
    return new ApiException(status, code.name().toLowerCase(Locale.ROOT), message);
  }
}
