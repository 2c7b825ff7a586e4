package dev.muster.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.registry.PortableSchemas;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Java and the Python package must agree on. */
class PythonContractsTest {
  /** After a change of schema, {@code -Dmuster.release=VERSION} rewrites the package's copies. */
  @ParameterizedTest
  @ValueSource(classes = {TaskRequest.class, Report.class, LedgerChange.class})
  void thePackageShipsTheSchemaThatIsRegistered(Class<? extends SpecificRecord> type)
      throws Exception {
    Path copy = Path.of("../python/src/muster/schemas", type.getSimpleName() + ".avsc");
    String registered = PortableSchemas.text(AvroBinary.of(type).schema()) + "\n";
    if (System.getProperty("muster.release") != null) {
      Files.writeString(copy, registered);
    }
    assertThat(Files.readString(copy)).isEqualTo(registered);
  }

  @ParameterizedTest
  @ValueSource(classes = {TaskRequest.class, Report.class, LedgerChange.class})
  <T extends SpecificRecord> void plainValuesHaveTheSameBytesInBothLanguages(Class<T> type)
      throws Exception {
    JsonNode vectors =
        PlainJson.mapper().readTree(getClass().getResource("/wire-vectors.json").openStream());
    assertThat(
            vectors
                .valueStream()
                .filter(vector -> vector.path("type").asText().equals(type.getSimpleName())))
        .isNotEmpty()
        .allSatisfy(
            vector -> {
              T record = PlainJson.fromTree(vector.get("plain"), type);
              String avro = vector.get("avro").asText();
              assertThat(HexFormat.of().formatHex(AvroBinary.of(type).write(record)))
                  .isEqualTo(avro);
              assertThat(AvroBinary.of(type).read(HexFormat.of().parseHex(avro))).isEqualTo(record);
            });
  }
}
