package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import org.apache.avro.generic.GenericFixed;

/**
 * Bounds one value as it is converted. A few bytes and a schema can stand for gigabytes of JSON.
 */
final class JsonBounds {
  /** More would not pass as a JSON number, and printing them takes long. */
  private static final int MOST_DECIMAL_BITS = 3_000;

  private long size;

  /** Counts one value that lies within {@code depth} others. */
  void enter(int depth) {
    if (depth >= Limits.JSON_DEPTH) {
      throw new InvalidInputException("it nests deeper than " + Limits.JSON_DEPTH + " levels");
    }
    add(2);
  }

  String count(String text) {
    add(text.length());
    return text;
  }

  private void add(int characters) {
    size += characters;
    if (size > Limits.RECORD_BYTES) {
      throw new InvalidInputException(
          "as JSON it takes more than " + (Limits.RECORD_BYTES >> 20) + " MiB");
    }
  }

  /** Base64 for bytes, and text for what JSON has no form for, such as NaN or a date. */
  JsonNode scalar(Object value) {
    return switch (value) {
      case Boolean flag -> BooleanNode.valueOf(flag);
      case Integer number -> IntNode.valueOf(number);
      case Long number -> LongNode.valueOf(number);
      case BigInteger number -> BigIntegerNode.valueOf(number);
      case BigDecimal number -> {
        if (number.unscaledValue().bitLength() > MOST_DECIMAL_BITS) {
          throw new InvalidInputException("a decimal has more than 900 digits");
        }
        yield DecimalNode.valueOf(number);
      }
      // By way of its text, or the float 0.1 would become 0.10000000149.
      case Number number when Double.isFinite(number.doubleValue()) ->
          DecimalNode.valueOf(new BigDecimal(number.toString()));
      case byte[] bytes -> scalar(Base64.getEncoder().encodeToString(bytes));
      case ByteBuffer bytes -> scalar(UTF_8.decode(Base64.getEncoder().encode(bytes)));
      case GenericFixed fixed -> scalar(fixed.bytes());
      case LocalTime time -> scalar(DateTimeFormatter.ISO_LOCAL_TIME.format(time));
      case LocalDateTime time -> scalar(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time));
      default -> TextNode.valueOf(count(value.toString()));
    };
  }
}
