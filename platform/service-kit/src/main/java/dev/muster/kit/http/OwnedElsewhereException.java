package dev.muster.kit.http;

import java.net.URI;

/** The state that a request reads is on another instance, to which it is then forwarded. */
public final class OwnedElsewhereException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final URI owner;

  public OwnedElsewhereException(URI owner) {
    super("this state is kept by " + owner, null, false, false);
    this.owner = owner;
  }

  URI owner() {
    return owner;
  }
}
