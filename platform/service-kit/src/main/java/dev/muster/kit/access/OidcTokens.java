package dev.muster.kit.access;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Role;
import io.micronaut.http.HttpStatus;
import java.time.InstantSource;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jose4j.jwa.AlgorithmConstraints.ConstraintType;
import org.jose4j.jwt.NumericDate;
import org.jose4j.jwt.consumer.ErrorCodes;
import org.jose4j.jwt.consumer.InvalidJwtException;
import org.jose4j.jwt.consumer.JwtConsumerBuilder;
import org.jose4j.jwt.consumer.JwtContext;
import org.jose4j.keys.resolvers.JwksVerificationKeyResolver;

/** Finds the holder of an access token that an OIDC provider has signed. */
public final class OidcTokens {
  public static final String ISSUER = "MUSTER_OIDC_ISSUER";
  private static final String AUDIENCE = "MUSTER_OIDC_AUDIENCE";
  private static final String NAME_CLAIM = "MUSTER_OIDC_NAME_CLAIM";
  private static final String ROLES_CLAIM = "MUSTER_OIDC_ROLES_CLAIM";
  private static final String ROLES = "MUSTER_OIDC_ROLES";
  private static final List<String> VARIABLES =
      List.of(ISSUER, AUDIENCE, NAME_CLAIM, ROLES_CLAIM, ROLES);
  private static final String[] ALGORITHMS = {
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"
  };
  private static final int LEEWAY_SECONDS = 60;

  private final Map<String, String> settings;
  private final String issuer;
  private final String audience;
  private final Map<String, Set<Role>> rolesByValue = new HashMap<>();
  private final InstantSource clock;
  private final IssuerKeys keys;

  private OidcTokens(
      Map<String, String> settings, Map<String, String> environment, InstantSource clock) {
    this.settings = settings;
    this.clock = clock;
    this.issuer = required(ISSUER);
    this.audience = required(AUDIENCE);
    if (!IssuerKeys.isSafe(issuer)) {
      throw new InvalidInputException(ISSUER + " must be an https:// URL");
    }
    if (settings.containsKey(ROLES)) {
      Stream.of(required(ROLES).split("\\s+")).forEach(this::addRoles);
    } else {
      Stream.of(Role.values()).forEach(role -> rolesByValue.put(role.label(), Set.of(role)));
    }
    this.keys = new IssuerKeys(issuer, environment, clock);
  }

  /** Empty if the environment names no provider. */
  static Optional<OidcTokens> from(Map<String, String> environment, InstantSource clock) {
    var settings = new HashMap<String, String>();
    environment.forEach(
        (name, value) -> {
          if (name.startsWith("MUSTER_OIDC_") && !value.isBlank()) {
            if (!VARIABLES.contains(name)) {
              throw new InvalidInputException(Spelling.unknown("variable", name, VARIABLES));
            }
            settings.put(name, value.strip());
          }
        });
    return settings.isEmpty()
        ? Optional.empty()
        : Optional.of(new OidcTokens(settings, environment, clock));
  }

  private String required(String variable) {
    String value = settings.get(variable);
    if (value == null) {
      throw new InvalidInputException("Tokens from an identity provider need " + variable);
    }
    return value;
  }

  private void addRoles(String entry) {
    int colon = entry.lastIndexOf(':');
    Optional<Set<Role>> roles = Tokens.rolesOf(entry.substring(colon + 1));
    if (colon < 1 || roles.isEmpty()) {
      throw new InvalidInputException(
          "%s: %s is not of the form value:role,role, with the roles %s"
              .formatted(ROLES, Spelling.quote(entry), Tokens.ROLE_NAMES));
    }
    rolesByValue
        .computeIfAbsent(entry.substring(0, colon), value -> EnumSet.noneOf(Role.class))
        .addAll(roles.get());
  }

  /** It may block, and throws an {@link ApiException} for a token that does not count. */
  Caller holderOf(String token) {
    JsonNode claims = claimsOf(token);
    JsonNode granted = claim(claims, settings.getOrDefault(ROLES_CLAIM, "roles"));
    Set<Role> roles = EnumSet.noneOf(Role.class);
    (granted.isArray()
            ? granted.valueStream().map(JsonNode::asText)
            : Stream.of(granted.asText().split(" ")))
        .forEach(value -> roles.addAll(rolesByValue.getOrDefault(value, Set.of())));
    // Where people may type in their own address, an unverified one could be anybody's.
    boolean hasEmail = claims.hasNonNull("email") && claims.path("email_verified").asBoolean(true);
    String nameClaim = settings.getOrDefault(NAME_CLAIM, hasEmail ? "email" : "sub");
    String name = claim(claims, nameClaim).asText("");
    if (name.isBlank()) {
      throw refusal("has no claim " + nameClaim + " to name its holder");
    }
    return new Caller(name, roles);
  }

  private static JsonNode claim(JsonNode claims, String name) {
    return name.startsWith("/") ? claims.at(name) : claims.path(name);
  }

  private JsonNode claimsOf(String token) {
    try {
      JwtContext parsed =
          new JwtConsumerBuilder()
              .setSkipAllValidators()
              .setSkipSignatureVerification()
              .build()
              .process(token);
      String type = parsed.getJoseObjects().getFirst().getHeader("typ");
      if (type != null && !type.matches("(?i)(application/)?(at\\+)?jwt")) {
        throw refusal("is no access token");
      }
      String keyId = parsed.getJoseObjects().getFirst().getKeyIdHeaderValue();
      var resolver = new JwksVerificationKeyResolver(keys.forToken(keyId));
      resolver.setDisambiguateWithVerifySignature(true);
      new JwtConsumerBuilder()
          .setJwsAlgorithmConstraints(ConstraintType.PERMIT, ALGORITHMS)
          .setVerificationKeyResolver(resolver)
          .setExpectedIssuer(issuer)
          .setExpectedAudience(audience)
          .setRequireExpirationTime()
          .setEvaluationTime(NumericDate.fromMilliseconds(clock.millis()))
          .setAllowedClockSkewInSeconds(LEEWAY_SECONDS)
          .build()
          .processContext(parsed);
      return PlainJson.mapper().valueToTree(parsed.getJwtClaims().getClaimsMap());
    } catch (InvalidJwtException e) {
      throw refusal(faultOf(e));
    } catch (ClassCastException headerIsNoText) {
      throw refusal("is malformed");
    }
  }

  /** The library's own messages quote the token. */
  private String faultOf(InvalidJwtException e) {
    if (e.hasErrorCode(ErrorCodes.ISSUER_INVALID) || e.hasErrorCode(ErrorCodes.ISSUER_MISSING)) {
      return "is from another issuer";
    }
    if (e.hasErrorCode(ErrorCodes.AUDIENCE_INVALID)
        || e.hasErrorCode(ErrorCodes.AUDIENCE_MISSING)) {
      return "is not for the audience " + audience;
    }
    if (e.hasErrorCode(ErrorCodes.NOT_YET_VALID)) {
      return "is not valid yet";
    }
    if (e.hasErrorCode(ErrorCodes.EXPIRATION_MISSING)) {
      return "has no expiry";
    }
    return e.hasExpired() ? "has expired" : "is not one that this stack or its provider has issued";
  }

  private static ApiException refusal(String fault) {
    return new ApiException(HttpStatus.UNAUTHORIZED, "unauthorized", "The token " + fault + ".");
  }
}
