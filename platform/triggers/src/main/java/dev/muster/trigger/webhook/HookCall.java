package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.Map;

/**
 * A call whose signature holds.
 *
 * @param id the same for a redelivery, and made only of what was signed
 * @param headers by their names in lower case, less those that carry credentials
 */
@SuppressWarnings("ArrayRecordComponent") // Calls are never compared.
public record HookCall(String id, Map<String, String> headers, byte[] body) {
  /** How GitHub sends the JSON unless it is told otherwise. */
  private static final String FORM = "payload=";

  public HookCall {
    headers = new HashMap<>(headers);
    headers.keySet().removeIf(name -> name.matches(".*(authorization|cookie|signature).*"));
  }

  /** It goes by the body alone, since no signature covers the content type. */
  public JsonNode value() {
    String text;
    try {
      text = UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
      if (text.startsWith(FORM)) {
        text = URLDecoder.decode(text.substring(FORM.length()), UTF_8);
      }
    } catch (CharacterCodingException | IllegalArgumentException e) {
      throw new InvalidInputException("the body is neither JSON in UTF-8, nor a form with it", e);
    }
    return PlainJson.parse(text);
  }
}
