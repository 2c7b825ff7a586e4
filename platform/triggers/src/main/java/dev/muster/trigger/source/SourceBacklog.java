package dev.muster.trigger.source;

import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.TriggerContext;

/** Tells whether a trigger has anything left to do for its topic. */
public final class SourceBacklog {
  private SourceBacklog() {}

  /** Asks in the order that a record moves, so that none slips between two questions. */
  public static boolean isEmpty(
      TriggerContext context, Trigger trigger, SourceConfig.FromTopic source) {
    var topic = new SourceTopic(context, trigger.name(), source);
    if (topic.lag() > 0) {
      return false;
    }
    TriggerProgress progress = context.states().awaitProgress(trigger.name());
    return progress.getPending() == 0
        && RecentSubmits.read(context, trigger, topic.id(), progress.getDecided())
            .offsets()
            .isEmpty();
  }
}
