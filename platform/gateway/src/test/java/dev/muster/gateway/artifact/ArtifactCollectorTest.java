package dev.muster.gateway.artifact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.common.Hashes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArtifactCollectorTest {
  private static final Instant CUT_OFF = Instant.parse("2020-01-01T00:00:00Z");

  private final Path folder;
  private final FolderStore store;
  private final Set<String> referenced = new HashSet<>();
  private final ArtifactCollector collector;
  private Runnable meanwhile = () -> {};

  ArtifactCollectorTest(@TempDir Path folder) throws IOException {
    this.folder = folder;
    store = new FolderStore(folder);
    collector =
        new ArtifactCollector(
            store,
            () -> {
              meanwhile.run();
              return referenced;
            });
  }

  @Test
  void sweepKeepsWhatIsNamedOrNewAndAllThatThoseName() throws IOException {
    String page = old("page");
    String checkpoint = old("x".repeat(65_500) + "sha256:" + page);
    String attachment = old("attachment");
    String fresh = upload("sha256:" + attachment);
    old("sha256:" + old("named by garbage only"));
    referenced.add(checkpoint);

    assertThat(collector.sweep(CUT_OFF)).isEqualTo(2);

    assertThat(store.list()).containsOnlyKeys(page, checkpoint, attachment, fresh);
  }

  @Test
  void contentThatIsUploadedAgainDuringASweepStays() throws IOException {
    String id = old("same bytes");
    meanwhile = () -> upload("same bytes");
    assertThat(collector.sweep(CUT_OFF)).isZero();
    assertThat(store.list()).containsOnlyKeys(id);
  }

  @Test
  void removeTakesOnlyItsOwnAndSparesWhatOthersShare() throws IOException {
    String shared = old("shared");
    String own = old("sha256:" + old("own page") + " sha256:" + shared);
    String other = old("another user's: sha256:" + shared);
    String unrelated = old("not yet submitted");
    referenced.add(other);

    assertThat(collector.remove(Set.of(own, "0".repeat(64)), CUT_OFF)).isEqualTo(2);

    assertThat(store.list()).containsOnlyKeys(shared, other, unrelated);
  }

  @Test
  void nothingGoesWhileTheReferencesAreUnknown() throws IOException {
    String id = old("content");
    meanwhile =
        () -> {
          throw new IllegalStateException("Kafka is away");
        };
    assertThatThrownBy(() -> collector.sweep(CUT_OFF)).hasMessage("Kafka is away");
    assertThat(store.list()).containsOnlyKeys(id);
  }

  @Test
  void aCrashedUploadGoesAndOneUnderWayStays() throws IOException {
    String stored = old("stored");
    Path crashed = Files.writeString(store.spoolFolder().resolve("crashed"), "half");
    Files.setLastModifiedTime(crashed, FileTime.from(CUT_OFF.minusSeconds(1)));
    Path underWay = Files.writeString(store.spoolFolder().resolve("under-way"), "half");

    store.deleteSpooled(CUT_OFF);

    assertThat(crashed).doesNotExist();
    assertThat(underWay).exists();
    assertThat(store.list()).containsOnlyKeys(stored);
  }

  private String old(String content) throws IOException {
    String id = upload(content);
    Files.setLastModifiedTime(
        folder.resolve(id.substring(0, 2)).resolve(id), FileTime.from(CUT_OFF.minusSeconds(1)));
    return id;
  }

  private String upload(String content) {
    try {
      String id = Hashes.sha256(content);
      store.put(id, Files.writeString(store.spoolFolder().resolve("upload"), content));
      return id;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
