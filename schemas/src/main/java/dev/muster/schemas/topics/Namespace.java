package dev.muster.schemas.topics;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;

/**
 * One installation. Its name and a dot prefix every topic, subject, group and transactional id. It
 * holds no dot itself, so that an ACL on one prefix never covers another namespace.
 */
public record Namespace(String name) {
  public static final Namespace DEFAULT = new Namespace("muster");

  public Namespace {
    if (!name.matches("[A-Za-z0-9][A-Za-z0-9_-]{0,63}")) {
      throw new InvalidInputException(
          "the namespace "
              + Spelling.quote(name)
              + " must be 1 to 64 letters, digits, '-' and '_', and start with a letter or digit");
    }
  }

  /** The full name of a topic, group or transactional id. */
  public String qualify(String shortName) {
    return name + "." + shortName;
  }

  public String topic(Topic<?> topic) {
    return qualify(topic.name());
  }

  public String subject(Topic<?> topic) {
    return topic(topic) + "-value";
  }

  @Override
  public String toString() {
    return name;
  }
}
