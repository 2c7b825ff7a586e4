package dev.muster.runtime.step;

import dev.muster.api.Agent;

/**
 * An agent of Muster's own. What its steps do follows from its request and its journal alone, and
 * their inputs only describe that, in words and hashes that differ between releases.
 */
public interface BuiltInAgent extends Agent {}
