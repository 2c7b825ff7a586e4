package dev.muster.models;

import static dev.muster.models.ModelFixtures.json;
import static dev.muster.models.ModelFixtures.prompt;
import static dev.muster.models.ModelFixtures.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestImagesTest {
  private static byte[] picture(String format, int width) throws IOException {
    var bytes = new ByteArrayOutputStream();
    ImageIO.write(new BufferedImage(width, 2, BufferedImage.TYPE_INT_RGB), format, bytes);
    return bytes.toByteArray();
  }

  private static List<Prompt.Image> images(int count, byte[] bytes) {
    return Collections.nCopies(count, new Prompt.Image("image/jpeg", () -> bytes));
  }

  private static JsonNode sent(String provider, boolean sees, Prompt.Message... messages) {
    return request(
        "{provider: %s, name: m, base_url: 'http://localhost', images: %s}"
            .formatted(provider, sees),
        prompt(messages));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      openai           | /messages/1/content/1/image_url/url | /messages/5/content/1/image_url/url      | data:image/png;base64,
      openai-responses | /input/1/content/1/image_url        | /input/4/output/1/image_url              | data:image/png;base64,
      anthropic        | /messages/0/content/2/source/data   | /messages/2/content/0/content/1/source/data | ''
      """)
  void aPersonsImageAndAToolsReachTheModelUnderTheirTrueType(
      String provider, String persons, String tools, String prefix) throws IOException {
    byte[] png = picture("png", 3);
    var calls = List.of(new Reply.Call("a", "look", "{}"), new Reply.Call("b", "look", "{}"));
    var exchange =
        new Prompt.Exchange(
            new Reply("", calls, Reply.Finish.COMPLETE, json("[]"), null),
            List.of(
                new Prompt.Result("a", "seen", false, images(1, png)),
                new Prompt.Result("b", "seen", false)));

    JsonNode body =
        sent(
            provider,
            true,
            new Prompt.User("This.", images(1, png)),
            exchange,
            new Prompt.User("On."));

    assertThat(List.of(body.at(persons).asText(), body.at(tools).asText()))
        .containsOnly(prefix + Base64.getEncoder().encodeToString(png));
    assertThat(body.toString()).contains("image/png", "Go.", "This.", "On.").doesNotContain("jpeg");
    assertThat(ScriptedWire.violation(body)).isEmpty();
  }

  @Test
  void anImageThatWouldFailTheCallIsNamedInItsPlace() throws IOException {
    byte[] png = picture("png", 3);
    for (byte[] unfit :
        List.of(
            picture("bmp", 3),
            picture("png", 8001),
            Arrays.copyOf(png, 4_000_000),
            Arrays.copyOf(png, 9))) {
      assertThat(sent("anthropic", true, new Prompt.User("This.", images(1, unfit))).toString())
          .contains("An image is left out")
          .doesNotContain("media_type");
    }
    assertThat(sent("openai", false, new Prompt.User("This.", images(1, png))).toString())
        .contains("you cannot see images")
        .doesNotContain("image_url");
  }

  @ParameterizedTest
  @CsvSource({
    "openai,100,2001,1000",
    "anthropic,100,2000,1000",
    "anthropic,20,2001,1000",
    "openai,3,3,6000000"
  })
  void oneImageTooManyAsksForASmallerContext(String provider, int most, int width, int bytes)
      throws IOException {
    byte[] png = Arrays.copyOf(picture("png", width), bytes);

    assertThat(
            sent(provider, true, new Prompt.User("These.", images(most, png))).findValues("type"))
        .filteredOn(type -> type.asText().startsWith("image"))
        .hasSize(most);
    assertThatThrownBy(() -> sent(provider, true, new Prompt.User("These.", images(most + 1, png))))
        .hasFieldOrPropertyWithValue("kind", ModelException.Kind.CONTEXT_OVERFLOW);
  }

  @ParameterizedTest
  @ValueSource(strings = {"png", "jpeg", "gif"})
  void readsTheSizeFromTheHeader(String format) throws IOException {
    assertThat(ImageHeader.of(picture(format, 300)))
        .contains(new ImageHeader("image/" + format, 300, 2));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "20000000000000009d012a2c010200",
        "4c000000002f2b410000",
        "5800000000000000002b0100010000"
      })
  void readsTheSizeOfEachKindOfWebp(String rest) {
    byte[] bytes = HexFormat.of().parseHex("524946460000000057454250565038" + rest);

    assertThat(ImageHeader.of(bytes)).contains(new ImageHeader("image/webp", 300, 2));
  }
}
