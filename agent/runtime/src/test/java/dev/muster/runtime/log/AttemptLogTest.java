package dev.muster.runtime.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.journal.Printed;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class AttemptLogTest {
  private final List<Printed> journal = new CopyOnWriteArrayList<>();
  private final AttemptLog log = new AttemptLog(journal::add);

  @AfterEach
  void close() {
    log.close();
  }

  private String kept() {
    return journal.stream().map(Printed::getText).collect(joining());
  }

  @Test
  void noSecretOrCharacterIsSplitWhereverAFlushFalls() throws IOException {
    var secrets = Map.of("DSN", "p@ss\"word", "PEM", "first line of it\nsecond line of it");
    OutputStream stream = log.of(1, "tool").open("stderr", secrets);
    String printed =
        "磁盘 p@ss\"word p@ss\\\"word p%40ss%22word\nfirst line of it\nsecond line of it\n"
            + "Authorization: Bearer abcdefgh12345678abcdefgh\nno line end";

    for (byte value : printed.getBytes(UTF_8)) {
      stream.write(value);
      log.flush();
    }
    log.close();

    assertThat(kept())
        .isEqualTo("磁盘 [DSN] [DSN] [DSN]\n[PEM]\n[PEM]\nAuthorization: [redacted]\nno line end");
  }

  @Test
  void floodKeepsWholeLinesFromItsStartAndEndAndCountsTheRest() {
    var random = new Random(1);
    for (int round = 0; round < 200; round++) {
      var buffer = new LineBuffer(random.nextInt(200), 40 + random.nextInt(100));
      var taken = new StringBuilder();
      long written = 0;
      for (int line = 0; line < 300; line++) {
        byte[] bytes = ("<" + "x".repeat(random.nextInt(30)) + ">\n").getBytes(UTF_8);
        int cut = random.nextInt(bytes.length);
        buffer.write(bytes, 0, cut);
        taken.append(random.nextInt(40) == 0 ? buffer.take() : "");
        buffer.write(bytes, cut, bytes.length - cut);
        written += bytes.length;
      }
      buffer.close();
      List<String> lines = taken.append(buffer.take()).toString().lines().toList();

      assertThat(lines).allMatch(line -> line.matches("<x*>|\\[\\d+ bytes left out]"));
      assertThat(lines.getLast()).startsWith("<");
      assertThat(
              lines.stream()
                  .mapToLong(
                      line ->
                          line.startsWith("<")
                              ? line.length() + 1
                              : Long.parseLong(line.replaceAll("\\D", "")))
                  .sum())
          .isEqualTo(written);
    }
  }

  @Test
  void programThatNeverStopsPrintingIsBoundedAndItsLastLineIsKept() throws IOException {
    OutputStream stream = log.of(0, "agent").open("stdout", Map.of());
    stream.write("first\n".getBytes(UTF_8));
    for (int second = 0; second < 500; second++) {
      stream.write("a line of chatter\n".repeat(3_000).getBytes(UTF_8));
      log.flush();
    }
    stream.write("last\n".getBytes(UTF_8));
    log.close();

    assertThat(kept()).startsWith("first\n").endsWith("last\n").hasSizeLessThan(1_400_000);
  }

  @Test
  void nothingIsJournalledAfterTheAttemptHasEnded() throws IOException {
    OutputStream stream = log.of(1, "tool").open("stdout", Map.of());
    log.close();

    stream.write("late\n".getBytes(UTF_8));
    log.flush();

    assertThat(journal).isEmpty();
  }
}
