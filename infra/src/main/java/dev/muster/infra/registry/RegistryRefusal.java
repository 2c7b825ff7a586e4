package dev.muster.infra.registry;

/** A call that the registry refuses, with Confluent's code for it. */
final class RegistryRefusal extends RuntimeException {
  static final int NO_SUBJECT = 40401;
  static final int NO_VERSION = 40402;
  static final int NO_SCHEMA = 40403;
  static final int NO_SETTING = 40408;
  static final int INCOMPATIBLE = 40901;
  static final int BAD_SCHEMA = 42201;
  static final int BAD_VERSION = 42202;
  static final int BAD_LEVEL = 42203;
  static final int NO_ROUTE = 40400;
  static final int STORE_FAILED = 50001;

  private static final long serialVersionUID = 1L;

  private final int code;

  RegistryRefusal(int code, String message) {
    super(message);
    this.code = code;
  }

  int code() {
    return code;
  }

  int httpStatus() {
    return code / 100;
  }
}
