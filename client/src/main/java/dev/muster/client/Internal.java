package dev.muster.client;

import dev.muster.schemas.admission.Event;
import dev.muster.schemas.topics.Connection;
import java.util.Set;
import java.util.function.Consumer;

/** What Muster's own modules need of the client. It is no API, and can change in any release. */
public final class Internal {
  private Internal() {}

  public static MusterClient connect(Connection connection) {
    return MusterClient.connect(connection);
  }

  /** Gives the listener each decision of the scheduler from now on, in order. */
  public static Subscription followDecisions(MusterClient client, Consumer<Event> listener) {
    return client.followDecisions(key -> true, listener);
  }

  /** Follows only the decisions with these keys, and so decodes no others. */
  public static Subscription followDecisions(
      MusterClient client, Set<String> keys, Consumer<Event> listener) {
    return client.followDecisions(key -> key != null && keys.contains(key), listener);
  }
}
