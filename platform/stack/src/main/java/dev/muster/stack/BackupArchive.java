package dev.muster.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * A backup's file: a ZIP archive with a manifest of every folder and file. Kafka and RocksDB
 * preallocate files, so the zeros at a file's end are left out, and the manifest has its size.
 */
final class BackupArchive implements Closeable {
  static final String MANIFEST = "muster-backup.json";

  private static final int FORMAT = 1;
  private static final String FILES = "data/";
  private static final byte[] ZEROS = new byte[64 * 1024];

  private final ZipFile zip;
  private final JsonNode manifest;

  private BackupArchive(ZipFile zip, Path file) throws IOException {
    this.zip = zip;
    if (zip.getEntry(MANIFEST) == null) {
      throw new ZipException("it has no " + MANIFEST);
    }
    var text = new ByteArrayOutputStream();
    read(MANIFEST, text);
    manifest = PlainJson.mapper().readTree(text.toByteArray());
    if (manifest.path("format").asInt() != FORMAT) {
      throw new InvalidInputException(
          file + " is a backup in a format that this version of Muster does not know.");
    }
    for (Map.Entry<String, JsonNode> entry : manifest.path("paths").properties()) {
      String name = entry.getKey();
      if (Arrays.stream(name.split("/", -1)).anyMatch(List.of("", ".", "..")::contains)) {
        throw new ZipException("it names " + name + ", which is not inside a data folder");
      }
      if (entry.getValue().has("size")) {
        read(FILES + name, OutputStream.nullOutputStream());
      }
    }
  }

  /** Writes {@code paths}, which are relative to {@code root} and have each folder first. */
  static void write(Path root, List<Path> paths, Instant now, Path file) throws IOException {
    ObjectNode manifest = PlainJson.mapper().createObjectNode();
    ObjectNode listed =
        manifest.put("format", FORMAT).put("made_ms", now.toEpochMilli()).putObject("paths");
    try (var out = new FileOutputStream(file.toFile());
        var zip = new ZipOutputStream(new BufferedOutputStream(out))) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (Path path : paths) {
        Path source = root.resolve(path);
        ObjectNode entry = listed.putObject(path.toString());
        if (Files.isRegularFile(source)) {
          entry.put("size", Files.size(source));
          entry.put("modified_ms", Files.getLastModifiedTime(source).toMillis());
          zip.putNextEntry(new ZipEntry(FILES + path));
          copyTrimmed(source, zip);
        }
      }
      zip.putNextEntry(new ZipEntry(MANIFEST));
      zip.write(manifest.toString().getBytes(UTF_8));
      zip.finish();
      zip.flush();
      out.getFD().sync();
    }
  }

  /** Reads the whole archive once, and refuses it unless every file is there and sound. */
  static BackupArchive open(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new InvalidInputException(file + " is a folder, not a file of 'muster backup'.");
    }
    try {
      var zip = new ZipFile(file.toFile());
      try {
        return new BackupArchive(zip, file);
      } catch (IOException | RuntimeException e) {
        zip.close();
        throw e;
      }
    } catch (ZipException | EOFException | JsonProcessingException e) {
      throw new InvalidInputException(
          file + " is damaged, or is not a file of 'muster backup': " + e.getMessage());
    }
  }

  Instant madeAt() {
    return Instant.ofEpochMilli(manifest.path("made_ms").asLong());
  }

  void extractTo(Path root) throws IOException {
    for (Map.Entry<String, JsonNode> entry : manifest.path("paths").properties()) {
      Path target = root.resolve(entry.getKey());
      JsonNode details = entry.getValue();
      if (!details.has("size")) {
        Files.createDirectories(target);
        continue;
      }
      try (InputStream in = zip.getInputStream(zip.getEntry(FILES + entry.getKey()));
          var out = new RandomAccessFile(target.toFile(), "rw")) {
        for (byte[] block = next(in); block.length > 0; block = next(in)) {
          if (isZero(block)) {
            out.seek(out.getFilePointer() + block.length);
          } else {
            out.write(block);
          }
        }
        out.setLength(details.path("size").asLong());
        out.getFD().sync();
      }
      Files.setLastModifiedTime(target, FileTime.fromMillis(details.path("modified_ms").asLong()));
    }
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }

  /** The JDK's reader of whole archives checks no checksum by itself. */
  private void read(String name, OutputStream sink) throws IOException {
    ZipEntry entry = zip.getEntry(name);
    if (entry == null) {
      throw new ZipException("it lacks " + name);
    }
    try (var in = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
      in.transferTo(sink);
      if (in.getChecksum().getValue() != entry.getCrc()) {
        throw new ZipException(name + " does not match its checksum");
      }
    }
  }

  private static void copyTrimmed(Path source, OutputStream out) throws IOException {
    try (InputStream in = Files.newInputStream(source)) {
      long emptyBlocks = 0;
      for (byte[] block = next(in); block.length > 0; block = next(in)) {
        if (isZero(block)) {
          emptyBlocks++;
          continue;
        }
        for (; emptyBlocks > 0; emptyBlocks--) {
          out.write(ZEROS);
        }
        out.write(block);
      }
    }
  }

  private static byte[] next(InputStream in) throws IOException {
    return in.readNBytes(ZEROS.length);
  }

  private static boolean isZero(byte[] block) {
    return Arrays.equals(block, 0, block.length, ZEROS, 0, block.length);
  }
}
