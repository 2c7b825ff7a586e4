package dev.muster.cli.stack;

import java.net.URI;
import java.nio.file.Path;

/** Makes the contents of a data folder readable over HTTP. */
public interface DataFolders {
  /** Gives the stack that is running on the folder, or else starts one that has no worker. */
  Opened open(Path data);

  /** A stack's URL, and what to run when done with it. */
  record Opened(URI server, Runnable close) {}
}
