package dev.muster.runtime.step;

import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.ReportModel;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** What an attempt knows of models' outages, and how it tells of them. Models go by their ids. */
public interface ModelLink {
  /** Null unless the model is paused. It asks nobody. */
  @Nullable Outage outage(String model);

  /** Asks to make the one call that a paused model gets. */
  Future<Ack> askProbe(String model);

  /** It never waits. */
  void answered(String model);

  /** Completes once {@link #outage} shows the failure. */
  Future<Ack> failed(ReportModel.Builder report);
}
