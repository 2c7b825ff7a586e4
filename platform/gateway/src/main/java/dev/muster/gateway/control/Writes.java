package dev.muster.gateway.control;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.access.Caller;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.CommandIds;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.RefusalCode;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpStatus;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.avro.specific.SpecificRecord;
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

  /** An operator's command, in the caller's name. */
  static Command command(HttpRequest<?> http, SpecificRecord body) {
    var command = new Command(null, Caller.of(http).principal(), body);
    command.setId(CommandIds.of(http, PlainJson.toText(command)));
    return command;
  }

  static Event awaitReceipt(Future<Event> receipt) throws InterruptedException {
    try {
      return receipt.get();
    } catch (ExecutionException e) {
      throw new ApiException(
          HttpStatus.GATEWAY_TIMEOUT,
          "no_receipt",
          "No scheduler has answered. The command may yet be carried out, when one does.");
    }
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
