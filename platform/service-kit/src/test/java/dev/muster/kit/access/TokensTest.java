package dev.muster.kit.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.routes.Role;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokensTest {
  @Test
  void secretGivesItsPrincipalAndRoles() {
    Tokens tokens =
        Tokens.parse(" ci:Submit,read:0123456789:abcdef\r\n\r\nops:operate:fedcba9876543210 ");

    assertThat(tokens.holderOf("0123456789:abcdef"))
        .contains(new Caller("ci", Set.of(Role.SUBMIT, Role.READ)));
    assertThat(tokens.holderOf("fedcba9876543210")).map(Caller::principal).contains("ops");
    assertThat(tokens.holderOf("")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "hunter2hunter2hunter2",
        "ci:hunter2hunter2hunter2:read",
        "ci:read:hunter2",
        "a:read:hunter2hunter2hunter2 b:read:hunter2hunter2hunter2"
      })
  void badEntryIsRefusedWithoutRepeatingIt(String entries) {
    assertThatThrownBy(() -> Tokens.parse(entries))
        .hasMessageContaining("of MUSTER_TOKENS")
        .hasMessageNotContaining("hunter2");
  }
}
