package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.cli.output.Exit;
import java.io.PrintWriter;

/**
 * Runs several commands in one JVM, which then saves what it has learned for later ones. Each
 * argument is a command line, whose words are parted by spaces.
 */
final class WarmUp {
  private WarmUp() {}

  public static void main(String[] commands) {
    var log = new PrintWriter(System.out, true, UTF_8);
    for (String command : commands) {
      int exit = Main.run(log, log, command.split(" "));
      if (exit != Exit.OK) {
        System.exit(exit);
      }
    }
    System.exit(Exit.OK);
  }
}
