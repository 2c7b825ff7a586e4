package dev.muster.kit.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.kit.http.ApiException;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.Role;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jose4j.jwa.AlgorithmConstraints;
import org.jose4j.keys.HmacKey;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** It is here, and not in service-kit, to share its provider with the system tests. */
class OidcTokensTest {
  private static final String NOT_ISSUED = "is not one that this stack or its provider has issued";

  private final IdentityProvider provider = new IdentityProvider();
  private Instant now = Instant.now();
  private OidcTokens tokens = with(Map.of());

  private OidcTokens with(Map<String, String> more) {
    var environment = new HashMap<>(provider.environment());
    environment.putAll(more);
    return OidcTokens.from(environment, () -> now).orElseThrow();
  }

  @AfterEach
  void stop() {
    provider.close();
  }

  private Caller holder(Map<String, ?> claims) {
    return tokens.holderOf(provider.token(claims));
  }

  private void assertRefused(String token, String why) {
    assertThatThrownBy(() -> tokens.holderOf(token))
        .isInstanceOf(ApiException.class)
        .hasMessageContaining(why);
  }

  @Test
  void aTokenNamesAPersonAndTheRolesInItsClaim() {
    assertThat(holder(Map.of("email", "zoë@example.org", "roles", List.of("approve", "admin"))))
        .isEqualTo(new Caller("zoë@example.org", Set.of(Role.APPROVE)));
    assertThat(holder(Map.of("email", "boss@example.org", "email_verified", false)))
        .isEqualTo(new Caller("u-17", Set.of()));
    assertThat(holder(Map.of("aud", List.of("other", "muster"), "roles", "read submit")).roles())
        .containsExactlyInAnyOrder(Role.READ, Role.SUBMIT);
  }

  @Test
  void claimsCanBeChosenAndTheirValuesMapped() {
    tokens =
        with(
            Map.of(
                "MUSTER_OIDC_NAME_CLAIM", "upn",
                "MUSTER_OIDC_ROLES_CLAIM", "/realm_access/roles",
                "MUSTER_OIDC_ROLES", "team:ops:operate,read\n finance:approve"));
    var granted = Map.of("roles", List.of("team:ops", "approve"));

    assertThat(holder(Map.of("upn", "ana", "realm_access", granted)))
        .isEqualTo(new Caller("ana", Set.of(Role.OPERATE, Role.READ)));
    assertRefused(provider.token(Map.of()), "has no claim upn");
  }

  @Test
  void aTokenForAnotherPlaceOrTimeIsRefusedWithTheReason() {
    long seconds = now.getEpochSecond();
    assertRefused(provider.token(Map.of("aud", "other")), "is not for the audience muster");
    assertRefused(provider.token(Map.of("iss", provider.issuer() + "/")), "another issuer");
    assertRefused(provider.token(Map.of("exp", seconds - 61)), "has expired");
    assertRefused(provider.token(Map.of("nbf", seconds + 120)), "is not valid yet");
    assertRefused(provider.token(Collections.singletonMap("exp", null)), "has no expiry");
    assertRefused(
        provider.token(Map.of(), jws -> jws.setHeader("typ", "logout+jwt")), "no access token");
    assertThat(holder(Map.of("exp", seconds - 30)).principal()).isEqualTo("u-17");
  }

  @Test
  void onlyTheProvidersOwnSignatureCounts() {
    String[] reader = provider.token(Map.of("roles", "read")).split("\\.", -1);
    String[] approver = provider.token(Map.of("roles", "approve")).split("\\.", -1);
    assertRefused(reader[0] + "." + approver[1] + "." + reader[2], NOT_ISSUED);
    assertRefused("a-mistyped-static-token", NOT_ISSUED);
    assertRefused(
        provider.token(
            Map.of(),
            jws -> {
              jws.setAlgorithmHeaderValue("HS256");
              jws.setKey(new HmacKey(provider.keys.getLast().getPublicKey().getEncoded()));
            }),
        NOT_ISSUED);
    assertRefused(
        provider.token(
            Map.of(),
            jws -> {
              jws.setAlgorithmConstraints(AlgorithmConstraints.NO_CONSTRAINTS);
              jws.setAlgorithmHeaderValue("none");
              jws.setKey(null);
            }),
        NOT_ISSUED);
  }

  @Test
  void aNewKeyIsFetchedAtALimitedRateAndAWithdrawnOneStopsCounting() {
    String old = provider.token(Map.of());
    tokens.holderOf(old);
    provider.rotate();
    String fresh = provider.token(Map.of());
    assertRefused(fresh, NOT_ISSUED);
    assertThat(provider.fetches).hasValue(1);

    now = now.plus(IssuerKeys.LEAST_BETWEEN_FETCHES);
    assertThat(tokens.holderOf(fresh)).isEqualTo(tokens.holderOf(old));
    assertThat(provider.fetches).hasValue(2);

    provider.keys.removeFirst();
    now = now.plus(IssuerKeys.FRESH);
    assertRefused(old, NOT_ISSUED);
    assertThat(tokens.holderOf(fresh).principal()).isEqualTo("u-17");
  }

  @Test
  void keysOutlastAnOutageOfTheProviderByADay() {
    String token = provider.token(Map.of());
    tokens.holderOf(token);
    provider.close();

    now = now.plus(Duration.ofHours(23));
    assertThat(tokens.holderOf(token).principal()).isEqualTo("u-17");
    now = now.plus(Duration.ofHours(2));
    assertRefused(token, "keys cannot be read");
  }

  @Test
  void aDiscoveryDocumentOfAnotherIssuerIsNotUsed() {
    provider.discovery.put("issuer", provider.issuer() + "-2");
    assertRefused(provider.token(Map.of()), "keys cannot be read");
    assertThat(provider.fetches).hasValue(0);
  }

  @ParameterizedTest
  @CsvSource({
    "MUSTER_OIDC_AUDIENCE, '', need MUSTER_OIDC_AUDIENCE",
    "MUSTER_OIDC_ISSUER, '', need MUSTER_OIDC_ISSUER",
    "MUSTER_OIDC_ISSUER, http://login.invalid, must be an https:// URL",
    "MUSTER_OIDC_ROLES, ops:admin, 'ops:admin'' is not of the form'",
    "MUSTER_OIDC_ROLE_CLAIM, groups, MUSTER_OIDC_ROLES_CLAIM"
  })
  void aBadSettingIsNamed(String variable, String value, String message) {
    assertThatThrownBy(() -> with(Map.of(variable, value)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }
}
