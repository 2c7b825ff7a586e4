package dev.muster.schemas.registry;

/** The registry answered, and the schema is unknown, forbidden, incompatible or not Avro. */
public class UnusableSchemaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnusableSchemaException(String message) {
    super(message);
  }
}
