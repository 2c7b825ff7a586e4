package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.trigger.config.RecordFormat;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CloudEventsTest {
  private static final String EVENT = "{'specversion':'1.0','id':'1','source':'/s','type':'t',%s}";

  @Test
  void inBinaryModeTheHeadersAreTheAttributes() {
    DecodedRecord event = read("hi", "ce_type", "t", "content-type", "text/plain", "other", "x");

    assertThat(event.value().asText()).isEqualTo("hi");
    assertThat(event.event()).hasToString("{\"type\":\"t\",\"datacontenttype\":\"text/plain\"}");
    assertThat(read("hi", "content-type", "text/plain").event()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {"'data':[1] | [1]", "'data_base64':'aGk=' | \"hi\"", "'n':2 | null"})
  void inStructuredModeTheDataIsTheValue(String data, String value) {
    DecodedRecord event =
        read(EVENT.formatted(data), "content-type", "Application/CloudEvents+JSON; charset=UTF-8");

    assertThat(event.value()).hasToString(value);
    assertThat(event.event().path("source").asText()).isEqualTo("/s");
    assertThat(event.event().fieldNames()).toIterable().doesNotContain("data", "data_base64");
  }

  @ParameterizedTest
  @CsvSource({
    "application/cloudevents+json, specversion",
    "application/cloudevents-batch+json, one event"
  })
  void aStructuredRecordThatIsNoEventIsRefused(String type, String cause) {
    assertThatThrownBy(() -> read("[]", "content-type", type))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(cause);
  }

  private static DecodedRecord read(String value, String... namesAndTexts) {
    var headers = new RecordHeaders();
    for (int i = 0; i < namesAndTexts.length; i += 2) {
      headers.add(namesAndTexts[i], namesAndTexts[i + 1].getBytes(UTF_8));
    }
    return RecordFormats.decoder("t", RecordFormat.TEXT, RegistryClient.inMemory())
        .decode(null, value.replace('\'', '"').getBytes(UTF_8), headers);
  }
}
