package dev.muster.ledger.rules;

import java.util.Locale;

/** Abandons a command before it has changed anything. It ends as a receipt, never as a crash. */
final class LedgerRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MESSAGE_LIMIT = 2_000;

  enum Code {
    INVALID,
    TOO_LARGE,
    UNKNOWN_TABLE,
    UNKNOWN_COLUMN,
    UNKNOWN_ROW,
    WRONG_TYPE,
    MISSING_KEY,
    NOT_A_WRITER,
    OTHER_SHAPE,
    NO_CONFLICT,
    CHANGED
  }

  private final Code code;
  private final String reason;

  LedgerRefusal(Code code, String reason) {
    super(null, null, false, false);
    this.code = code;
    this.reason = Values.shorten(reason, MESSAGE_LIMIT);
  }

  String code() {
    return code.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public String getMessage() {
    return reason;
  }
}
