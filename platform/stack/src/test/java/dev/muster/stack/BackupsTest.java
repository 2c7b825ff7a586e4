package dev.muster.stack;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.infra.FolderLock;
import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackupsTest {
  @TempDir private Path temp;
  private Path data;
  private Path file;
  private Path target;

  @BeforeEach
  void makeFolder() throws IOException {
    data = temp.resolve("data");
    file = temp.resolve("backup");
    target = temp.resolve("new/place");
    Files.createDirectories(data.resolve("kafka/empty"));
    byte[] records = new byte[100_000];
    new Random(1).nextBytes(records);
    Files.write(data.resolve("kafka/0.log"), records);
  }

  @Test
  void aFolderComesBackWholeAndPrivateWithoutWhatBelongedToItsProcess() throws IOException {
    Files.setLastModifiedTime(data.resolve("kafka/0.log"), FileTime.fromMillis(1_000_000));
    Files.writeString(data.resolve("url"), "http://127.0.0.1:1");
    Files.writeString(Files.createDirectory(data.resolve("logs")).resolve("muster.log"), "x");
    Path elsewhere = Files.createDirectory(temp.resolve("elsewhere"));
    Files.writeString(elsewhere.resolve("blob"), "content");
    Files.createSymbolicLink(data.resolve("artifacts"), elsewhere);

    long made = Backups.save(data, file).toEpochMilli();

    assertThat(Backups.restore(file, target).toEpochMilli()).isEqualTo(made);
    assertThat(target.toFile().list()).containsExactlyInAnyOrder("kafka", "artifacts", "lock");
    assertThat(target.resolve("kafka/0.log")).hasSameBinaryContentAs(data.resolve("kafka/0.log"));
    assertThat(Files.getLastModifiedTime(target.resolve("kafka/0.log")).toMillis())
        .isEqualTo(1_000_000);
    assertThat(target.resolve("kafka/empty")).isEmptyDirectory();
    assertThat(target.resolve("artifacts/blob")).hasContent("content");
    assertThat(permissions(file)).isEqualTo("rw-------");
    assertThat(permissions(target)).isEqualTo("rwx------");
  }

  @Test
  void aPreallocatedFileTakesNoRoomInTheBackup() throws Exception {
    try (var index = new RandomAccessFile(data.resolve("kafka/0.index").toFile(), "rw")) {
      index.write(1);
      index.seek(1_000_000);
      index.write(2);
      index.setLength(50_000_000);
    }

    Backups.save(data, file);
    Backups.restore(file, target);

    assertThat(Files.size(file)).isLessThan(120_000);
    assertThat(Files.mismatch(target.resolve("kafka/0.index"), data.resolve("kafka/0.index")))
        .isEqualTo(-1);
  }

  @Test
  void aBackupIsRefusedWhileTheStackRunsAndReplacesNoFile() throws IOException {
    FolderLock running = FolderLock.acquire(data);
    try (running) {
      assertThatThrownBy(() -> Backups.save(data, file)).hasMessageContaining("Stop it first");
    }
    assertThatThrownBy(() -> Backups.save(temp, file)).hasMessageContaining("not the data folder");
    assertThatThrownBy(() -> Backups.save(data, data.resolve("b"))).hasMessageContaining("inside");
    assertThat(temp.toFile().list()).containsExactly("data");

    Files.writeString(file, "mine");
    assertThatThrownBy(() -> Backups.save(data, file)).hasMessageContaining("exists already");
    assertThat(file).hasContent("mine");
  }

  @Test
  void aRestoreReplacesNothingButWhatAKilledOneLeft() throws IOException {
    Backups.save(data, file);
    assertThatThrownBy(() -> Backups.restore(file, data)).hasMessageContaining("not an empty");
    assertThatThrownBy(() -> Backups.restore(file, file)).hasMessageContaining("not an empty");

    Files.createDirectories(target.resolve("restoring/kafka/half"));
    Backups.restore(file, target);
    assertThat(target.resolve("kafka").toFile().list()).containsExactlyInAnyOrder("0.log", "empty");
  }

  @Test
  void aDamagedBackupIsRefusedOrElseRestoresTheSameBytes() throws IOException {
    Backups.save(data, file);
    byte[] whole = Files.readAllBytes(file);
    for (int length : new int[] {0, 50_000, whole.length - 1}) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertRefused("damaged");
    }
    int refused = 0;
    for (int at = whole.length - 1; at > 0; at -= at > whole.length - 400 ? 7 : 20_000) {
      byte[] damaged = whole.clone();
      damaged[at] ^= 0x55;
      Files.write(file, damaged);
      Path folder = temp.resolve("try" + at);
      try {
        Backups.restore(file, folder);
        assertThat(Files.mismatch(folder.resolve("kafka/0.log"), data.resolve("kafka/0.log")))
            .isEqualTo(-1);
      } catch (InvalidInputException e) {
        assertThat(folder).doesNotExist();
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(20);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          notes.txt          | {}                                      | has no muster-backup.json
          muster-backup.json | no JSON                                 | damaged
          muster-backup.json | {"format":2}                            | does not know
          muster-backup.json | {"format":1,"paths":{"../out":{}}}      | not inside
          muster-backup.json | {"format":1,"paths":{"/out":{}}}        | not inside
          muster-backup.json | {"format":1,"paths":{"a":{"size":1}}}   | lacks data/a
          """)
  void aForeignArchiveIsRefused(String name, String content, String why) throws IOException {
    try (var zip = new ZipOutputStream(Files.newOutputStream(file))) {
      zip.putNextEntry(new ZipEntry(name));
      zip.write(content.getBytes(UTF_8));
    }

    assertRefused(why);
  }

  private void assertRefused(String why) {
    assertThatThrownBy(() -> Backups.restore(file, target))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(why);
    assertThat(target.getParent()).doesNotExist();
  }

  private static String permissions(Path path) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
  }
}
