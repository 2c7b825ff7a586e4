package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a tool declares about itself. The defaults assume the worst. */
public final class ToolSpec {
  private final String name;
  private final String description;
  private final JsonNode input;
  private final @Nullable JsonNode output;
  private final Effect effect;
  private final boolean idempotent;
  private final Duration timeout;
  private final boolean approval;
  private final Duration approvalExpires;
  private final @Nullable String lane;
  private final boolean statusCheck;
  private final boolean undoable;
  private final boolean polling;
  private final boolean sensitive;
  private final boolean needsVerified;
  private final Map<String, ErrorClass> errors;

  private ToolSpec(Builder builder) {
    name = builder.name;
    description = builder.description;
    input = builder.input;
    output = builder.output;
    effect = builder.effect;
    idempotent = builder.idempotent;
    timeout = builder.timeout;
    approval =
        builder.approval != null
            ? builder.approval
            : effect == Effect.EXTERNAL && !idempotent && !builder.undoable;
    approvalExpires = builder.approvalExpires;
    lane = builder.lane;
    statusCheck = builder.statusCheck;
    undoable = builder.undoable;
    polling = builder.polling;
    sensitive = builder.sensitive;
    needsVerified = builder.needsVerified;
    errors = builder.errors;
  }

  /** Starts a declaration. The description tells a model when to use the tool. */
  public static Builder builder(String name, String description) {
    return new Builder(name, description);
  }

  public String name() {
    return name;
  }

  public String description() {
    return description;
  }

  /** Whether a call that may have run already can simply be made again. */
  public boolean repeatable() {
    return idempotent || effect == Effect.NONE;
  }

  /** A JSON Schema for the arguments. By default any object. */
  public JsonNode input() {
    return input;
  }

  /** A JSON Schema for the output of a successful call. */
  public @Nullable JsonNode output() {
    return output;
  }

  /** What a call can change. By default anything. */
  public Effect effect() {
    return effect;
  }

  /** Whether repeating a call with the same idempotency key does no harm. */
  public boolean idempotent() {
    return idempotent;
  }

  /** The longest that one try may take. By default 60 s. */
  public Duration timeout() {
    return timeout;
  }

  /**
   * Whether a person must approve each call. By default, if it is external and neither idempotent
   * nor undoable.
   */
  public boolean approval() {
    return approval;
  }

  /** How long a person has to answer. By default 4 h. */
  public Duration approvalExpires() {
    return approvalExpires;
  }

  /** The lane that its calls go through. */
  public @Nullable String lane() {
    return lane;
  }

  /** Whether {@link Tool#checkStatus} works. */
  public boolean statusCheck() {
    return statusCheck;
  }

  /** Whether {@link Tool#undo} works. */
  public boolean undoable() {
    return undoable;
  }

  /** Whether calling it again and again with the same arguments is no sign of a loop. */
  public boolean polling() {
    return polling;
  }

  /** Whether its results stay in the artifact store, and out of every topic. */
  public boolean sensitive() {
    return sensitive;
  }

  /** Whether a model may call it only on the strength of verified findings. */
  public boolean needsVerified() {
    return needsVerified;
  }

  /** Classes for its error codes, which replace those that its results give. */
  public Map<String, ErrorClass> errors() {
    return errors;
  }

  /** Sets what the accessors of the same names describe. */
  public static final class Builder {
    private final String name;
    private final String description;
    private JsonNode input = JsonNodeFactory.instance.objectNode().put("type", "object");
    private @Nullable JsonNode output;
    private Effect effect = Effect.EXTERNAL;
    private boolean idempotent;
    private Duration timeout = Duration.ofSeconds(60);
    private @Nullable Boolean approval;
    private Duration approvalExpires = Duration.ofHours(4);
    private @Nullable String lane;
    private boolean statusCheck;
    private boolean undoable;
    private boolean polling;
    private boolean sensitive;
    private boolean needsVerified;
    private Map<String, ErrorClass> errors = Map.of();

    private Builder(String name, String description) {
      this.name = name;
      this.description = description;
    }

    public Builder input(JsonNode value) {
      input = value;
      return this;
    }

    public Builder output(@Nullable JsonNode value) {
      output = value;
      return this;
    }

    public Builder effect(Effect value) {
      effect = value;
      return this;
    }

    public Builder idempotent(boolean value) {
      idempotent = value;
      return this;
    }

    public Builder timeout(Duration value) {
      timeout = positive("timeout", value);
      return this;
    }

    public Builder approval(boolean value) {
      approval = value;
      return this;
    }

    public Builder approvalExpires(Duration value) {
      approvalExpires = positive("approval expiry", value);
      return this;
    }

    public Builder lane(@Nullable String value) {
      lane = value;
      return this;
    }

    public Builder statusCheck(boolean value) {
      statusCheck = value;
      return this;
    }

    public Builder undoable(boolean value) {
      undoable = value;
      return this;
    }

    public Builder polling(boolean value) {
      polling = value;
      return this;
    }

    public Builder sensitive(boolean value) {
      sensitive = value;
      return this;
    }

    public Builder needsVerified(boolean value) {
      needsVerified = value;
      return this;
    }

    public Builder errors(Map<String, ErrorClass> value) {
      errors = Map.copyOf(value);
      return this;
    }

    public ToolSpec build() {
      return new ToolSpec(this);
    }

    private static Duration positive(String what, Duration value) {
      if (!value.isPositive()) {
        throw new IllegalArgumentException("a tool's " + what + " must be longer than zero");
      }
      return value;
    }
  }
}
