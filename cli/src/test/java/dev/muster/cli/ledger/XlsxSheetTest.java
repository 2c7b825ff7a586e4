package dev.muster.cli.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipFile;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

class XlsxSheetTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "00420"                | inlineStr | 00420
          "Zoë 李 😀 <&>"        | inlineStr | Zoë 李 😀 <&>
          "=1+1"                 | inlineStr | =1+1
          "+442079460000"        | inlineStr | +442079460000
          4000123456789012345    | inlineStr | 4000123456789012345
          0.12345678901234567891 | inlineStr | 0.12345678901234567891
          1e400                  | inlineStr | 1E+400
          "a\\u001bb _x0041_"    | inlineStr | a_x001B_b _x005F_x0041_
          {"a":[1]}              | inlineStr | {"a":[1]}
          123456789012345        | n         | 123456789012345
          -2.5                   | n         | -2.5
          true                   | b         | 1
          """)
  void aCellKeepsItsValueAndIsNeverAFormula(String json, String type, String content)
      throws Exception {
    Element cell = (Element) cells(List.of(row(json))).item(1);

    assertThat(cell.getAttribute("t")).isEqualTo(type);
    assertThat(cell.getTextContent()).isEqualTo(content);
    assertThat(cell.getElementsByTagName("f").getLength()).isZero();
  }

  @Test
  void blanksAroundATextAreKept() throws Exception {
    Element text = (Element) elements(List.of(row("\" a\\n\"")), "sharedStrings", "t").item(0);

    assertThat(text.getAttribute("xml:space")).isEqualTo("preserve");
    assertThat(text.getTextContent()).isEqualTo(" a\n");
  }

  @Test
  void everyRowOfALongTableIsWritten() throws Exception {
    assertThat(cells(Collections.nCopies(2_500, row("1"))).getLength()).isEqualTo(2_501);
  }

  @Test
  void whatASpreadsheetWouldCutIsRefused() {
    assertThatThrownBy(() -> cells(List.of(row('"' + "x".repeat(32_768) + '"'))))
        .hasMessageContaining("at most 32767 characters, and 'v' in row 1 has 32768");
    XlsxSheet.checkRows(1_048_575);
    assertThatThrownBy(() -> XlsxSheet.checkRows(1_048_576)).hasMessageContaining("1048575 rows");
  }

  private static JsonNode row(String json) {
    return PlainJson.parse("{\"v\": " + json + "}");
  }

  private NodeList cells(List<JsonNode> rows) throws Exception {
    return elements(rows, "worksheets/sheet1", "c");
  }

  private NodeList elements(List<JsonNode> rows, String part, String tag) throws Exception {
    Path file = folder.resolve("rows.xlsx");
    try (OutputStream out = Files.newOutputStream(file)) {
      XlsxSheet.write(List.of("v"), rows, out);
    }
    try (var zip = new ZipFile(file.toFile())) {
      return DocumentBuilderFactory.newInstance()
          .newDocumentBuilder()
          .parse(zip.getInputStream(zip.getEntry("xl/" + part + ".xml")))
          .getElementsByTagName(tag);
    }
  }
}
