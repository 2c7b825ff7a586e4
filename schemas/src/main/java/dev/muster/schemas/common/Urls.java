package dev.muster.schemas.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import org.jspecify.annotations.Nullable;

/** Puts anyone's text into a URL. */
public final class Urls {
  private Urls() {}

  /** Makes a value safe in a path segment or a query. */
  public static String escape(Object value) {
    return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
  }

  /** Adds query parameters, each a name and then its value. One whose value is null is left out. */
  public static String with(String path, @Nullable Object... namesAndValues) {
    var url = new StringBuilder(path);
    for (int name = 0; name < namesAndValues.length; name += 2) {
      Object value = namesAndValues[name + 1];
      if (value != null) {
        url.append(url.indexOf("?") < 0 ? '?' : '&')
            .append(namesAndValues[name])
            .append('=')
            .append(escape(value));
      }
    }
    return url.toString();
  }
}
