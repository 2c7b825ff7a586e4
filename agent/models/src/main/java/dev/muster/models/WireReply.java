package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Reply;
import java.util.List;

/**
 * The answer to a {@link WireRequest}.
 *
 * @param reply as Muster reads it
 * @param body as the provider sent it, or as its events add up
 * @param events the data of each, if it came as a stream
 */
public record WireReply(Reply reply, JsonNode body, List<String> events) {}
