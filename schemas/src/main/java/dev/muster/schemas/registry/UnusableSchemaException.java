package dev.muster.schemas.registry;

/** The registry answered, and the schema is unknown, incompatible or not Avro. */
public final class UnusableSchemaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnusableSchemaException(String message) {
    super(message);
  }
}
