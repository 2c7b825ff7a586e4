package dev.muster.config;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.introspect.BeanPropertyDefinition;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Binds configuration to records, and words Jackson's complaints for the author of the file. */
final class Binding {
  static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
          .enable(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
          .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
          .defaultSetterInfo(JsonSetter.Value.forContentNulls(Nulls.FAIL))
          .addModule(new SimpleModule().addDeserializer(Duration.class, new DurationReader()))
          .build();

  private Binding() {}

  static <T> T bind(ConfigNode node, JsonNode json, Class<T> type) {
    // Jackson builds a record before it minds unknown keys, and would blame the key that is
    // missing.
    checkKeys(node, MAPPER.constructType(type));
    if (!node.isPresent() && !type.isRecord() && !Map.class.isAssignableFrom(type)) {
      throw node.error("a value is required");
    }
    try {
      return MAPPER.treeToValue(json, type);
    } catch (JsonMappingException e) {
      ConfigNode at = node;
      for (JsonMappingException.Reference step : e.getPath()) {
        at = step.getFieldName() == null ? at.item(step.getIndex()) : at.get(step.getFieldName());
      }
      throw at.error(describe(e, at));
    } catch (JsonProcessingException e) {
      throw node.error(e.getOriginalMessage());
    } catch (IllegalArgumentException e) {
      throw node.error(String.valueOf(e.getMessage()));
    }
  }

  private static void checkKeys(ConfigNode node, JavaType type) {
    if (type.isRecordType() && node.json().isObject()) {
      List<BeanPropertyDefinition> properties =
          MAPPER.getDeserializationConfig().introspect(type).findProperties();
      node.allowOnly(properties.stream().map(BeanPropertyDefinition::getName).toList());
      properties.forEach(p -> checkKeys(node.get(p.getName()), p.getPrimaryType()));
    } else if (type.isMapLikeType() && node.json().isObject()) {
      node.entries().values().forEach(entry -> checkKeys(entry, type.getContentType()));
    } else if (type.isContainerType() && node.json().isArray()) {
      for (int i = 0; i < node.json().size(); i++) {
        checkKeys(node.item(i), type.getContentType());
      }
    }
  }

  private static String describe(JsonMappingException e, ConfigNode at) {
    Throwable cause = e.getCause();
    if (cause instanceof IllegalArgumentException || cause instanceof InvalidInputException) {
      return String.valueOf(cause.getMessage());
    }
    if (!at.isPresent() && e instanceof MismatchedInputException) {
      return "a value is required";
    }
    if (e instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null) {
      Class<?> type = mismatch.getTargetType();
      if (type.isEnum()) {
        List<String> names =
            Arrays.stream(type.getEnumConstants())
                .map(constant -> constant.toString().toLowerCase(Locale.ROOT))
                .toList();
        return Spelling.unknown("value", at.json().asText(), names);
      }
      // The value is left out, as it may have come from a secret variable.
      return "expected " + expected(type);
    }
    return e.getOriginalMessage();
  }

  private static String expected(Class<?> type) {
    if (type.isArray() || Collection.class.isAssignableFrom(type)) {
      return "a list, such as [a, b]";
    }
    if (type.isRecord() || Map.class.isAssignableFrom(type)) {
      return "a mapping of keys to values";
    }
    return switch (type.getSimpleName().toLowerCase(Locale.ROOT)) {
      case "boolean" -> "true or false";
      case "int", "integer", "long" -> "a whole number";
      case "double", "float", "bigdecimal" -> "a number";
      default -> "text";
    };
  }

  private static final class DurationReader extends JsonDeserializer<Duration> {
    @Override
    public Duration deserialize(JsonParser parser, DeserializationContext context)
        throws IOException {
      return Durations.parse(parser.getValueAsString(""));
    }
  }
}
