package dev.muster.memory.text;

/** How a newer claim bears on an older one, from the weakest bearing to the strongest. */
public enum Relation {
  /** Both can hold. */
  UNRELATED,
  /** The same claim in other words. */
  RESTATES,
  /** They may not both hold, and the wording does not settle it. */
  MAY_CONTRADICT,
  /** They cannot both hold. */
  CONTRADICTS
}
