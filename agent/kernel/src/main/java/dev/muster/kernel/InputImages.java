package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Prompt;
import dev.muster.api.StepException;
import dev.muster.api.ToolResult;
import dev.muster.schemas.common.ImageType;
import dev.muster.schemas.task.ErrorClass;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The pictures in a request's input: data URLs, and objects that name an artifact. */
final class InputImages {
  private static final int MOST = 20;

  /** As they stand in compact JSON. */
  private static final Pattern IMAGE =
      Pattern.compile(
          "(?<!\\\\)\"data:image/(?:png|jpeg|gif|webp);base64,([A-Za-z0-9+/=]++)\""
              + "|\\{\"\\$image\":\"(sha256:[0-9a-f]{64})\"}");

  private InputImages() {}

  /**
   * Puts them in the artifact store, in the order of the input. To a model that sees no pictures, a
   * data URL is text like any other.
   */
  static List<ToolResult.Image> store(JsonNode input, boolean visible, ArtifactStore artifacts) {
    List<MatchResult> found = IMAGE.matcher(input.toString()).results().toList();
    if (!visible) {
      if (found.stream().anyMatch(image -> image.group(2) != null)) {
        throw unusable("holds a picture, but the agent's model does not have images: true");
      }
      return List.of();
    }
    if (found.size() > MOST) {
      throw unusable("holds " + found.size() + " pictures, and the limit is " + MOST);
    }
    return found.stream().map(image -> store(image, artifacts)).toList();
  }

  private static ToolResult.Image store(MatchResult image, ArtifactStore artifacts) {
    byte[] bytes = image.group(1) == null ? artifacts.get(image.group(2)) : decode(image.group(1));
    String type =
        ImageType.of(bytes)
            .orElseThrow(() -> unusable("holds a picture that is no PNG, JPEG, GIF or WebP"));
    return new ToolResult.Image(type, artifacts.put(bytes));
  }

  private static byte[] decode(String base64) {
    try {
      return Base64.getDecoder().decode(base64);
    } catch (IllegalArgumentException e) {
      throw unusable("holds a data URL that is not valid Base64");
    }
  }

  /** The input as the model reads it, with each picture's number in its place. */
  static @Nullable String numbered(@Nullable String input) {
    var number = new AtomicInteger();
    return input == null
        ? null
        : IMAGE
            .matcher(input)
            .replaceAll(image -> "\"[picture " + number.incrementAndGet() + "]\"");
  }

  static List<Prompt.Image> toShow(List<ToolResult.Image> images, ArtifactStore artifacts) {
    return images.stream()
        .map(image -> new Prompt.Image(image.mediaType(), () -> artifacts.get(image.reference())))
        .toList();
  }

  private static StepException unusable(String why) {
    return new StepException(ErrorClass.CONFIGURATION, "The task's input " + why + ".");
  }
}
