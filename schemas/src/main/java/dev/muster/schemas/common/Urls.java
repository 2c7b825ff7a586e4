package dev.muster.schemas.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;

/** Puts anyone's text into a URL. */
public final class Urls {
  private Urls() {}

  /** Makes a value safe in a path segment or a query. */
  public static String escape(Object value) {
    return URLEncoder.encode(value.toString(), UTF_8).replace("+", "%20");
  }
}
