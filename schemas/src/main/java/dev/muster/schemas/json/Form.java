package dev.muster.schemas.json;

import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;

/** How a string or a long is shown. A mark counts whether it is on the field or on its type. */
enum Form {
  PLAIN,
  JSON,
  DURATION;

  /** The key that names the record in a union of several. */
  static final String TYPE_KEY = "type";

  /** The form inside {@code part}: its own mark, or else this one. */
  Form within(JsonProperties part) {
    if (!part.hasProps()) {
      return this;
    }
    if (Boolean.TRUE.equals(part.getObjectProp("json"))) {
      return JSON;
    }
    return Boolean.TRUE.equals(part.getObjectProp("duration")) ? DURATION : this;
  }

  static boolean namesItsRecords(Schema union) {
    return union.getTypes().size() > (union.isNullable() ? 2 : 1);
  }
}
