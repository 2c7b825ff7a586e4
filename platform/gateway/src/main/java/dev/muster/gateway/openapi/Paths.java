package dev.muster.gateway.openapi;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.Role;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** Adds the routes of one service to the document. */
record Paths(ObjectNode paths, String service) {
  Operation get(String path, String summary) {
    return add("get", path, summary, Role.READ);
  }

  Operation post(String path, String summary) {
    return add("post", path, summary, Role.OPERATE);
  }

  Operation put(String path, String summary) {
    return add("put", path, summary, Role.OPERATE);
  }

  private Operation add(String method, String path, String summary, Role usualRole) {
    String name =
        Arrays.stream(path.replace("{", "by/").split("\\W+"))
            .filter(word -> !word.isEmpty())
            .map(word -> word.substring(0, 1).toUpperCase(Locale.ROOT) + word.substring(1))
            .collect(Collectors.joining("", method, ""));
    ObjectNode node = paths.withObjectProperty(path).putObject(method);
    node.put("operationId", name).put("summary", summary).putArray("tags").add(service);
    return new Operation(node, path, usualRole);
  }
}
