package dev.muster.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.api.ArtifactStore;
import dev.muster.runtime.step.Payloads;
import dev.muster.schemas.journal.Payload;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The entries of an archive. A checkpoint stores only those that are new, as one page, and an
 * attempt reads the pages only if it needs an old entry.
 */
final class ArchivePages {
  private final ArtifactStore artifacts;
  private final List<String> pages = new ArrayList<>();
  private final List<Archive.Entry> unstored = new ArrayList<>();
  private transient @Nullable Map<String, Archive.Entry> byLabel;

  ArchivePages(ArtifactStore artifacts) {
    this.artifacts = artifacts;
  }

  void add(Archive.Entry entry) {
    unstored.add(entry);
    if (byLabel != null) {
      byLabel.put(entry.label(), entry);
    }
  }

  boolean isEmpty() {
    return pages.isEmpty() && unstored.isEmpty();
  }

  /** By label, the oldest first. */
  Map<String, Archive.Entry> all() {
    if (byLabel == null) {
      Map<String, Archive.Entry> read = new LinkedHashMap<>();
      for (String page : pages) {
        Payloads.read(new Payload(null, page), artifacts)
            .valueStream()
            .map(entry -> Json.read(entry, Archive.Entry.class))
            .forEach(entry -> read.put(entry.label(), entry));
      }
      unstored.forEach(entry -> read.put(entry.label(), entry));
      byLabel = read;
    }
    return byLabel;
  }

  void store() {
    if (!unstored.isEmpty()) {
      pages.add(artifacts.put(Json.write(unstored).toString().getBytes(UTF_8)));
      unstored.clear();
    }
  }
}
