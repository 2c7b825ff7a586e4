package dev.muster.models;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Prompt;
import java.util.HashSet;
import java.util.Set;

/** Keeps call ids unique in a conversation, for servers that omit or repeat them. */
final class CallIds {
  private final Set<String> taken = new HashSet<>();

  CallIds(Prompt prompt) {
    for (Prompt.Message message : prompt.messages()) {
      if (message instanceof Prompt.Exchange exchange) {
        exchange.reply().calls().forEach(call -> taken.add(call.id()));
      }
    }
  }

  /** Returns the id in a call's field, after writing a fresh one there if it needs one. */
  String claim(ObjectNode call, String field) {
    String id = call.path(field).asText("");
    for (int n = taken.size(); id.isBlank() || !taken.add(id); n++) {
      id = "call_" + n;
    }
    call.put(field, id);
    return id;
  }
}
