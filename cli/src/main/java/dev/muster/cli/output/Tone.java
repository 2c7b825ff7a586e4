package dev.muster.cli.output;

/** How a label stands out on a terminal that has colour. */
public enum Tone {
  GOOD("1;32"),
  WARNING("1;33"),
  BAD("1;31"),
  HEADING("1"),
  QUIET("2");

  private final String code;

  Tone(String code) {
    this.code = code;
  }

  String paint(String text) {
    return "\033[" + code + "m" + text + "\033[0m";
  }
}
