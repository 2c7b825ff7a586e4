package dev.muster.schemas.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** SHA-256 in hex, of bytes and of what a JSON value means. */
public final class Hashes {
  /** Beyond this, a number keeps its exponent: 1e999999999 must not become a gigabyte of zeros. */
  private static final int MOST_ZEROS = 30;

  private Hashes() {}

  public static String sha256(byte[] bytes) {
    return HexFormat.of().formatHex(digest().digest(bytes));
  }

  public static String sha256(String text) {
    return sha256(text.getBytes(UTF_8));
  }

  /** A fresh SHA-256 digest, for content that is streamed. */
  public static MessageDigest digest() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /** A hash that ignores key order, spacing and how a number is spelled. */
  public static String ofJson(JsonNode value) {
    return sha256(canonical(value));
  }

  /** JSON text with sorted keys, no spacing and one spelling for each number. */
  public static String canonical(JsonNode value) {
    StringBuilder text = new StringBuilder();
    append(value, text);
    return text.toString();
  }

  private static void append(JsonNode value, StringBuilder text) {
    switch (value.getNodeType()) {
      case OBJECT -> appendObject(value, text);
      case ARRAY -> {
        text.append('[');
        for (int i = 0; i < value.size(); i++) {
          append(value.get(i), text.append(i == 0 ? "" : ","));
        }
        text.append(']');
      }
      case NUMBER -> text.append(number(value));
      case STRING, BINARY -> appendString(value.asText(), text);
      case NULL, MISSING -> text.append("null");
      default -> text.append(value);
    }
  }

  private static void appendObject(JsonNode object, StringBuilder text) {
    List<Map.Entry<String, JsonNode>> fields = new ArrayList<>(object.properties());
    fields.sort(Map.Entry.comparingByKey());
    text.append('{');
    for (int i = 0; i < fields.size(); i++) {
      appendString(fields.get(i).getKey(), text.append(i == 0 ? "" : ","));
      append(fields.get(i).getValue(), text.append(':'));
    }
    text.append('}');
  }

  private static void appendString(String value, StringBuilder text) {
    JsonStringEncoder.getInstance().quoteAsString(value, text.append('"'));
    text.append('"');
  }

  private static String number(JsonNode value) {
    if ((value.isDouble() || value.isFloat()) && !Double.isFinite(value.doubleValue())) {
      return value.toString();
    }
    BigDecimal number = value.decimalValue().stripTrailingZeros();
    return Math.abs(number.scale()) > MOST_ZEROS ? number.toString() : number.toPlainString();
  }
}
