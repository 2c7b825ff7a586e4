package dev.muster.models;

import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import java.util.ArrayList;
import java.util.List;

/**
 * Loads the images of one request. A provider refuses the whole request for one image that it
 * cannot take, and would do so on every later call, so a line of text stands in for that one.
 */
final class RequestImages {
  private static final int MB = 1_000_000;
  private static final int MOST_PIXELS = 8000;
  private static final int MOST_IMAGES = 100;
  private static final int MOST_BASE64_IN_ALL = 24 * MB;
  private static final int FEW_IMAGES = 20;
  private static final int MOST_PIXELS_OF_MANY = 2000;

  private final ModelConfig config;
  private int count;
  private long base64InAll;
  private int longestSide;

  RequestImages(ModelConfig config) {
    this.config = config;
  }

  /**
   * The message with only the images that can be sent.
   *
   * @throws ModelException of a context overflow, once the request holds too many
   */
  Prompt.Message load(Prompt.Message message) {
    return switch (message) {
      case Prompt.User user -> load(user.text(), user.images());
      case Prompt.Exchange exchange ->
          new Prompt.Exchange(
              exchange.reply(), exchange.results().stream().map(this::load).toList());
    };
  }

  private Prompt.Result load(Prompt.Result result) {
    Prompt.User loaded = load(result.content(), result.images());
    return new Prompt.Result(result.callId(), loaded.text(), result.error(), loaded.images());
  }

  private Prompt.User load(String text, List<Prompt.Image> images) {
    var said = new StringBuilder(text);
    List<Prompt.Image> kept = new ArrayList<>();
    for (Prompt.Image image : images) {
      String problem = config.images() ? keep(image.bytes().get(), kept) : "you cannot see images";
      if (!problem.isEmpty()) {
        said.append("\n[An image is left out: ").append(problem).append(".]");
      }
    }
    return new Prompt.User(said.toString(), kept);
  }

  /** Adds the image to those that are kept, or says why not. */
  private String keep(byte[] bytes, List<Prompt.Image> kept) {
    boolean anthropic = config.format() == Provider.ANTHROPIC;
    // Clouds that resell Anthropic's models take half of what it does.
    int mostMb = anthropic && config.vendor() != Vendor.ANTHROPIC ? 5 : 10;
    long base64 = (bytes.length + 2L) / 3 * 4;
    ImageHeader header = ImageHeader.of(bytes).orElse(null);
    if (header == null) {
      return "it is not a PNG, JPEG, GIF or WebP";
    }
    if (base64 > (long) mostMb * MB || header.longestSide() > MOST_PIXELS) {
      return "it is over %d MB as Base64, or %d pixels a side".formatted(mostMb, MOST_PIXELS);
    }
    count++;
    base64InAll += base64;
    longestSide = Math.max(longestSide, header.longestSide());
    int most = anthropic && longestSide > MOST_PIXELS_OF_MANY ? FEW_IMAGES : MOST_IMAGES;
    if (count > most || base64InAll > MOST_BASE64_IN_ALL) {
      throw new ModelException(
          ModelException.Kind.CONTEXT_OVERFLOW,
          "one call can hold %d such images, and %d MB of them as Base64"
              .formatted(most, MOST_BASE64_IN_ALL / MB));
    }
    // Anthropic refuses an image whose declared type is not its true one.
    kept.add(new Prompt.Image(header.mediaType(), () -> bytes));
    return "";
  }
}
