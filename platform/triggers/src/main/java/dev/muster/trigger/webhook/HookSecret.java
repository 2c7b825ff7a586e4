package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.EmptyWebhookSecretException;
import com.standardwebhooks.exceptions.WebhookSigningException;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Hashes;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The secret that a {@code secret_env} names. It signs and verifies, and never shows itself. */
public final class HookSecret {
  /** A request is not signed with this secret. */
  public static final class BadSignature extends Exception {
    private static final long serialVersionUID = 1L;

    BadSignature(String message) {
      super(message, null, false, false);
    }
  }

  private static final int LEAST_LENGTH = 16;
  private static final int ID_LENGTH = 32;
  private static final String GITHUB = "x-hub-signature-256";

  private final byte[] text;

  /** Null if the secret is not Base64, which only GitHub allows. */
  private final @Nullable Webhook standard;

  HookSecret(String secret) {
    text = secret.getBytes(UTF_8);
    standard = standardKey(secret);
  }

  /** Reads the variable. Only the process that serves triggers needs to have it. */
  public static HookSecret read(ConfigNode secretEnv) {
    String secret = secretEnv.environment().getOrDefault(variable(secretEnv), "").strip();
    if (secret.length() < LEAST_LENGTH) {
      throw secretEnv.error(
          "set %s to a secret of at least %d characters, such as whsec_$(openssl rand -base64 32)"
              .formatted(variable(secretEnv), LEAST_LENGTH));
    }
    return new HookSecret(secret);
  }

  /** As {@link #read}, for a secret that must be able to sign. */
  public static HookSecret readForSigning(ConfigNode secretEnv) {
    HookSecret secret = read(secretEnv);
    if (secret.standard == null) {
      throw secretEnv.error(
          variable(secretEnv)
              + " must be whsec_ and then Base64, such as whsec_$(openssl rand -base64 32)");
    }
    return secret;
  }

  /** The variable's name. The error leaves it out, since it may be the secret itself. */
  public static String variable(ConfigNode secretEnv) {
    String name = secretEnv.json().asText("");
    if (!name.matches("(?!whsec_)[A-Za-z_]\\w*")) {
      throw secretEnv.error("must be the name of the environment variable that holds the secret");
    }
    return name;
  }

  /** The headers of one try, as Standard Webhooks has them. */
  Map<String, String> sign(String id, Instant now, String body) {
    try {
      return Map.of(
          Webhook.UNBRANDED_MSG_ID_KEY,
          id,
          Webhook.UNBRANDED_MSG_TIMESTAMP_KEY,
          String.valueOf(now.getEpochSecond()),
          Webhook.UNBRANDED_MSG_SIGNATURE_KEY,
          requireNonNull(standard).sign(id, now.getEpochSecond(), body));
    } catch (WebhookSigningException e) {
      throw new IllegalStateException("this JVM has no HMAC-SHA256", e);
    }
  }

  /** The names of the headers are in lower case. */
  public HookCall verify(Map<String, String> headers, byte[] body) throws BadSignature {
    String github = headers.get(GITHUB);
    if (github != null) {
      String expected = "sha256=" + Hashing.hmacSha256(text).hashBytes(body);
      if (!MessageDigest.isEqual(expected.getBytes(UTF_8), github.getBytes(UTF_8))) {
        throw new BadSignature("X-Hub-Signature-256 does not match the body and the secret.");
      }
      // X-GitHub-Delivery is not signed: whoever has a copy could send it under ever new ids.
      return new HookCall(Hashes.sha256(body).substring(0, ID_LENGTH), headers, body);
    }
    if (!headers.containsKey(Webhook.UNBRANDED_MSG_SIGNATURE_KEY)) {
      throw new BadSignature("This needs the header webhook-signature or X-Hub-Signature-256.");
    }
    if (standard == null) {
      throw new BadSignature("For webhook-signature, the secret must be whsec_ and then Base64.");
    }
    var lists = new HashMap<String, List<String>>();
    headers.forEach((name, value) -> lists.put(name, List.of(value)));
    try {
      standard.verify(new String(body, UTF_8), lists);
    } catch (WebhookVerificationException e) {
      throw new BadSignature("webhook-signature is refused: " + e.getMessage() + ".");
    }
    String id = headers.getOrDefault(Webhook.UNBRANDED_MSG_ID_KEY, "");
    return new HookCall(Hashes.sha256(id).substring(0, ID_LENGTH), headers, body);
  }

  private static @Nullable Webhook standardKey(String secret) {
    try {
      return new Webhook(secret);
    } catch (IllegalArgumentException | EmptyWebhookSecretException notBase64) {
      return null;
    }
  }
}
