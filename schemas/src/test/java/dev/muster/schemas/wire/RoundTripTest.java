package dev.muster.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RoundTripTest {
  @ParameterizedTest
  @MethodSource("dev.muster.schemas.wire.Contracts#all")
  <T extends SpecificRecord> void everyContractSurvivesBinaryStorageAndJson(Class<T> type)
      throws IOException {
    AvroBinary<T> binary = AvroBinary.of(type);
    StoredSerde<T> stored = StoredSerde.of(type);
    for (int seed = 0; seed < 20; seed++) {
      byte[] reference = new RandomRecords(seed * 7919L).next(binary.schema());
      T value = binary.read(reference);

      assertThat(binary.write(value)).as("the same bytes as Avro's writer").isEqualTo(reference);
      assertThat(AvroBinary.sizeOf(value)).isEqualTo(reference.length);
      assertThat(stored.decode(stored.encode(value))).isEqualTo(value);
      assertThat(PlainJson.fromText(PlainJson.toText(value), type)).isEqualTo(value);
    }
  }
}
