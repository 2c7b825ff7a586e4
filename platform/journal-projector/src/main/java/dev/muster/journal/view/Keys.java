package dev.muster.journal.view;

import dev.muster.kit.store.Key;

/** The store's layout. */
final class Keys {
  private static final Key JOURNALS = Key.of('j');
  static final Key HEADS = Key.of('h');

  private Keys() {}

  /** The prefix of the heads of every use of this task id. */
  static Key heads(String taskId) {
    return HEADS.text(taskId);
  }

  static Key head(String taskId, long incarnation) {
    return heads(taskId).number(incarnation);
  }

  /** The prefix of the entries that belong to this head; the entry's number follows. */
  static Key entries(Key head) {
    byte[] prefix = head.bytes().clone();
    prefix[0] = JOURNALS.bytes()[0];
    return Key.wrap(prefix);
  }
}
