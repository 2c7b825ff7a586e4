package dev.muster.kernel;

import dev.muster.api.Model;
import dev.muster.models.ModelConfig;
import dev.muster.schemas.common.Hashes;

/**
 * A model that an agent may call.
 *
 * @param id tells its outages from those of other models
 */
record ModelEntry(String id, Model model, Setup.ModelLimits limits) {
  private static final int ID_LENGTH = 16;

  /** The id is a hash, since the address stays out of topics. */
  static ModelEntry of(ModelConfig config, Model model) {
    return new ModelEntry(
        Hashes.sha256(config.identity()).substring(0, ID_LENGTH),
        model,
        Setup.ModelLimits.of(config));
  }
}
