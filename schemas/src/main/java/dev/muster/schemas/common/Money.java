package dev.muster.schemas.common;

import java.math.BigDecimal;

/** Amounts, which are kept in millionths of a US dollar. */
public final class Money {
  private Money() {}

  /** "$0.02", "$0.000314". */
  public static String dollars(long micros) {
    BigDecimal amount = BigDecimal.valueOf(micros, 6).stripTrailingZeros();
    return "$" + amount.setScale(Math.max(2, amount.scale())).toPlainString();
  }
}
