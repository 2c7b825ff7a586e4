package dev.muster.schemas.routes;

import java.util.List;
import java.util.Map;
import org.apache.avro.specific.SpecificRecord;

/** What a request or a reply holds. It only names Avro classes, so it parses no schema. */
sealed interface BodyType {
  String JSON = "application/json";

  record Whole(Class<? extends SpecificRecord> type) implements BodyType {}

  /** These keys of a record, or with none all of them. The server fills in the others. */
  record Partial(Class<? extends SpecificRecord> type, List<String> keys, List<String> required)
      implements BodyType {}

  record Listing(String field, Class<? extends SpecificRecord> type) implements BodyType {}

  /** An object of plain properties, each {@code name:type}, and of records that may be null. */
  record Properties(List<String> plain, Map<String, Class<? extends SpecificRecord>> records)
      implements BodyType {}

  record EventData(List<Class<? extends SpecificRecord>> types) implements BodyType {}

  record Binary() implements BodyType {}

  default String mediaType() {
    if (this instanceof Binary) {
      return "application/octet-stream";
    }
    return this instanceof EventData ? "text/event-stream" : JSON;
  }
}
