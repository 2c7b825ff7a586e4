package dev.muster.schemas.topics;

import java.util.ArrayList;
import java.util.List;

/** A consumer group, and a topic of which it must see every record. */
public record GroupInput(String group, String topic) {
  /** The stores in which work is kept. The task index only repeats what they hold. */
  public static final List<Changelog> STORES =
      List.of(Changelog.SCHEDULER, Changelog.JOURNAL, Changelog.LEDGER, Changelog.MEMORY);

  /** Those through which work reaches a store, in the order in which it flows. */
  public static List<GroupInput> ofStores(Namespace namespace) {
    List<GroupInput> inputs = new ArrayList<>();
    for (Topic<?> topic : List.<Topic<?>>of(Topic.REQUESTS, Topic.CONTROL)) {
      inputs.add(new GroupInput(intakeGroup(namespace, topic), namespace.topic(topic)));
    }
    for (Changelog log : STORES) {
      inputs.add(new GroupInput(log.group(namespace), namespace.topic(log.input())));
    }
    return inputs;
  }

  public static String intakeGroup(Namespace namespace, Topic<?> source) {
    return namespace.qualify("intake-" + source);
  }
}
