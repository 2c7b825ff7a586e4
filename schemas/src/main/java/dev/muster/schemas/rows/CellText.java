package dev.muster.schemas.rows;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.util.stream.Collectors;

/**
 * Values as a person types them. Keys are compared in this form, so the text 7 finds the number.
 */
public final class CellText {
  private static final int PLAIN_DIGITS = 100;

  private CellText() {}

  public static boolean isEmpty(JsonNode value) {
    return value.isMissingNode()
        || value.isNull()
        || (value.isTextual() && value.asText().isBlank());
  }

  public static String of(JsonNode value) {
    if (value.isNumber()) {
      BigDecimal number = value.decimalValue().stripTrailingZeros();
      return Math.abs(number.scale()) > PLAIN_DIGITS ? number.toString() : number.toPlainString();
    }
    if (value.isNull() || value.isMissingNode()) {
      return "";
    }
    return value.isValueNode() ? value.asText() : value.toString();
  }

  /** A row's key for people, such as {@code host=a, check=disk}. */
  public static String ofKey(JsonNode key) {
    return key.propertyStream()
        .map(column -> column.getKey() + "=" + of(column.getValue()))
        .collect(Collectors.joining(", "));
  }
}
