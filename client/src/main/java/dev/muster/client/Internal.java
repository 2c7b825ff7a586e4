package dev.muster.client;

import dev.muster.schemas.admission.Event;
import dev.muster.schemas.topics.Connection;
import java.util.function.Consumer;

/** What Muster's own modules need of the client. It is no API, and can change in any release. */
public final class Internal {
  private Internal() {}

  public static MusterClient connect(Connection connection) {
    return MusterClient.connect(connection);
  }

  /** Gives the listener each decision of the scheduler from now on, in order. */
  public static Subscription followDecisions(MusterClient client, Consumer<Event> listener) {
    return client.followDecisions(listener);
  }
}
