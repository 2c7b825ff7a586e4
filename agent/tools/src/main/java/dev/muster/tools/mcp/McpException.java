package dev.muster.tools.mcp;

import dev.muster.api.ToolError;
import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;
import java.util.List;

/** A request that got no result. The message may hold what the server said, secrets included. */
public final class McpException extends Exception {
  private static final long serialVersionUID = 1L;

  /** What happened, with the class and code of the tool error that it becomes. */
  public enum Kind {
    UNREACHABLE(ErrorClass.TRANSIENT, "server_unavailable"),
    /** The server no longer knows the session, or no longer speaks its revision. */
    SESSION_ENDED(ErrorClass.TRANSIENT, "server_unavailable"),
    UNAUTHENTICATED(ErrorClass.CREDENTIALS, "unauthenticated"),
    FORBIDDEN(ErrorClass.PERMISSION, "forbidden"),
    RATE_LIMITED(ErrorClass.TRANSIENT, "rate_limited"),
    REFUSED(ErrorClass.CONFIGURATION, "request_refused"),
    INVALID_PARAMS(ErrorClass.BAD_ARGUMENTS, ToolError.INVALID_ARGUMENTS),
    UNKNOWN_METHOD(ErrorClass.MISSING_TOOL, ToolError.UNKNOWN_TOOL),
    INPUT_REQUIRED(ErrorClass.SEMANTIC, "input_required"),
    SERVER_ERROR(ErrorClass.SEMANTIC, "server_error"),
    REPLY_LOST(ErrorClass.TRANSIENT, "server_unavailable");

    private final ErrorClass errorClass;
    private final String code;

    Kind(ErrorClass errorClass, String code) {
      this.errorClass = errorClass;
      this.code = code;
    }
  }

  private final Kind kind;
  private final Duration retryAfter;

  public McpException(Kind kind, String message) {
    this(kind, message, Duration.ZERO);
  }

  McpException(Kind kind, String message, Duration retryAfter) {
    super(message);
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  public Kind kind() {
    return kind;
  }

  /** Whether the server may have acted on the request. */
  public boolean mayHaveRun() {
    return kind == Kind.SERVER_ERROR || kind == Kind.REPLY_LOST;
  }

  public ToolError toToolError(String cause) {
    return new ToolError(kind.errorClass, kind.code, cause, List.of(), retryAfter);
  }
}
