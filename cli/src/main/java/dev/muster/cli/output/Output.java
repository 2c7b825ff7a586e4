package dev.muster.cli.output;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Function;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * A command's stdout and stderr. With {@code --json}, text for people is dropped; without it, JSON
 * is. So a command may offer both forms of a result without asking which is wanted.
 */
public final class Output {
  private static final int STATUS_WIDTH = 79;

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(
      names = "--json",
      order = 101,
      description = "Print one JSON object per line, and nothing else.")
  private boolean json;

  private boolean statusShown;

  public boolean isJson() {
    return json;
  }

  /** Whether a person is watching, so that a line can be redrawn. */
  public boolean isTerminal() {
    return command.commandLine().getColorScheme().ansi().enabled();
  }

  /** Prints text for people. */
  public void line(String text) {
    if (!json) {
      print(command.commandLine().getOut(), SafeText.block(text));
    }
  }

  /** Prints text for people, after a label that stands out. */
  public void line(Tone tone, String label, String rest) {
    if (!json) {
      String safe = SafeText.line(label);
      print(
          command.commandLine().getOut(),
          (isTerminal() ? tone.paint(safe) : safe) + SafeText.block(rest));
    }
  }

  /** Prints text for people, and leaves the line open. */
  public synchronized void part(String text) {
    if (!json) {
      PrintWriter out = command.commandLine().getOut();
      out.print(SafeText.block(text));
      out.flush();
    }
  }

  /** Prints a table for people, or {@code whenEmpty} if it has no rows. */
  public void table(TextTable table, String whenEmpty) {
    if (table.isEmpty()) {
      line(whenEmpty);
      return;
    }
    List<String> lines = table.lines();
    line(Tone.HEADING, lines.getFirst(), "");
    lines.subList(1, lines.size()).forEach(this::line);
  }

  /** Prints each item as a JSON line, or as a row of {@code table}. */
  public void list(
      Iterable<JsonNode> items,
      TextTable table,
      Function<JsonNode, List<String>> cells,
      String whenEmpty) {
    for (JsonNode item : items) {
      if (json) {
        json(item);
      } else {
        table.row(cells.apply(item));
      }
    }
    table(table, whenEmpty);
  }

  /** Prints one line for programs. */
  public void json(JsonNode value) {
    if (json) {
      // The escapes that SafeText writes are JSON's own, so the value is unchanged.
      print(command.commandLine().getOut(), SafeText.block(value.toString()));
    }
  }

  /** Prints a line of a file format. It is changed only where a terminal would obey it. */
  public void data(String line) {
    print(command.commandLine().getOut(), isTerminal() ? SafeText.block(line) : line);
  }

  /** Tells the user something that is no part of the result, on stderr. */
  public void note(String text) {
    print(command.commandLine().getErr(), SafeText.block(text));
  }

  /** Asks for input on stderr, and leaves the line open. */
  public synchronized void prompt(String text) {
    PrintWriter err = command.commandLine().getErr();
    err.print(SafeText.block(text));
    err.flush();
  }

  /** Shows a line on stderr that the next output replaces. Only a terminal gets it. */
  public synchronized void status(String text) {
    if (isTerminal()) {
      PrintWriter err = command.commandLine().getErr();
      err.print("\r\033[K" + SafeText.line(text, STATUS_WIDTH));
      err.flush();
      statusShown = !text.isEmpty();
    }
  }

  /** Whether the reader of stdout has gone, as {@code head} does; a command that follows ends. */
  public boolean isClosed() {
    return command.commandLine().getOut().checkError();
  }

  private synchronized void print(PrintWriter stream, String text) {
    if (statusShown) {
      status("");
    }
    stream.println(text);
    stream.flush();
  }
}
