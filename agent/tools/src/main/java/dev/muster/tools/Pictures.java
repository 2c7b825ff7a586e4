package dev.muster.tools;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.ToolResult;
import dev.muster.schemas.common.ImageType;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Puts pictures in tool results. */
final class Pictures {
  private static final int MOST_BYTES = 5 * 1024 * 1024;

  private Pictures() {}

  /** A result that shows the content, if that is a picture. */
  static Optional<ToolResult> result(String name, byte[] content, ArtifactStore artifacts)
      throws ToolRefusal {
    Optional<String> type = ImageType.of(content);
    if (type.isEmpty()) {
      return Optional.empty();
    }
    if (content.length > MOST_BYTES) {
      throw tooLarge(name);
    }
    String summary = "%s: a picture (%s, %d bytes)".formatted(name, type.get(), content.length);
    return Optional.of(
        ToolResult.of(summary, NullNode.getInstance())
            .withImage(type.get(), artifacts.put(content)));
  }

  static ToolResult withThoseOf(ToolResult result, ToolResult other) {
    ToolResult all = result;
    for (ToolResult.Image image : other.images()) {
      all = all.withImage(image.mediaType(), image.reference());
    }
    return all;
  }

  /** Adds the picture that a program named. The program has run, so a fault here fails nothing. */
  static ToolResult attach(ToolResult result, Path folder, String name, ArtifactStore artifacts) {
    try {
      Path file = folder.resolve(name);
      if (!Files.isRegularFile(file)) {
        throw new ToolRefusal("not_a_file", name + " is not a file");
      }
      if (Files.size(file) > MOST_BYTES) {
        throw tooLarge(name);
      }
      return withThoseOf(
          result,
          result(name, Files.readAllBytes(file), artifacts)
              .orElseThrow(
                  () -> new ToolRefusal("not_a_picture", name + " is no PNG, JPEG, GIF or WebP")));
    } catch (ToolRefusal | IOException | InvalidPathException e) {
      return result.withHint("The picture cannot be shown: " + e.getMessage());
    }
  }

  private static ToolRefusal tooLarge(String name) {
    String cause = "%s is a picture of more than %d MiB".formatted(name, MOST_BYTES >> 20);
    return new ToolRefusal(ErrorClass.SEMANTIC, "too_large", cause, List.of());
  }
}
