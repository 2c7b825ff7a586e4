package dev.muster.memory.govern;

import static dev.muster.memory.MemoryDriver.PERSON;
import static dev.muster.memory.MemoryDriver.RUN;
import static dev.muster.memory.MemoryDriver.ask;
import static dev.muster.memory.MemoryDriver.confirm;
import static dev.muster.memory.MemoryDriver.draft;
import static dev.muster.memory.MemoryDriver.finding;
import static dev.muster.memory.MemoryDriver.page;
import static dev.muster.schemas.memory.MemoryKind.FACT;
import static dev.muster.schemas.memory.MemoryKind.RULE;
import static dev.muster.schemas.memory.MemoryState.ACTIVE;
import static dev.muster.schemas.memory.MemoryState.CANDIDATE;
import static dev.muster.schemas.memory.WriterRole.CHILD;
import static dev.muster.schemas.memory.WriterRole.CURATOR;
import static dev.muster.schemas.memory.WriterRole.LEAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.memory.MemoryDriver;
import dev.muster.schemas.memory.Basis;
import dev.muster.schemas.memory.Confirm;
import dev.muster.schemas.memory.Correct;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.memory.Forget;
import dev.muster.schemas.memory.ForgetUser;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.Reject;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.Retract;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.Tidy;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StandingTest {
  private static final String CLAIM = "The nightly export runs on Postgres";
  private static final Evidence WIKI =
      page("https://wiki.example/export", "Nightly export: Postgres");
  private static final Evidence RUNBOOK =
      page("runbook.md", "The export job reads Postgres each night");

  private final MemoryDriver driver = new MemoryDriver();

  private MemoryResult propose(WriterRole role, String text, Evidence... evidence) {
    return driver.remember(driver.agent(role), draft(text, FACT, RUN, evidence));
  }

  @Test
  void aUsersStatementIsActiveAndIsItsOwnEvidence() {
    driver.say("a", "My name is Ann");

    assertThat(driver.memory("a").getState()).isEqualTo(ACTIVE);
    assertThat(driver.userRecords().evidence(driver.memory("a").getEvidence().getFirst()))
        .extracting(Evidence::getContent)
        .isEqualTo("My name is Ann");
  }

  @Test
  void aChildMakesNothingActiveWhateverItClaims() {
    Evidence forged =
        Evidence.newBuilder().setKind(EvidenceKind.STATEMENT).setContent(CLAIM).build();
    String id = propose(CHILD, CLAIM, WIKI, RUNBOOK, forged).getId();

    for (Object action :
        List.of(
            confirm(id),
            new Correct(id, "x", ""),
            new Reject(id, ""),
            new Forget(id),
            new ForgetUser(),
            new Tidy())) {
      assertThat(driver.send(driver.agent(CHILD), action).getCode()).isEqualTo("needs_person");
    }
    assertThat(driver.memory(id).getState()).isEqualTo(CANDIDATE);
  }

  @Test
  void aChildWritesOnlyInItsOwnRun() {
    for (Scope scope :
        List.of(
            Scopes.user(),
            new Scope(ScopeLevel.RUN, "other"),
            new Scope(ScopeLevel.PROJECT, "p"))) {
      assertThat(driver.remember(driver.agent(CHILD), draft(CLAIM, FACT, scope, WIKI)).getCode())
          .isEqualTo("out_of_scope");
    }
    assertThat(driver.changes).isEmpty();
  }

  @Test
  void anAgentCannotOverwriteAMemoryByNamingItsId() {
    driver.say("a", "My name is Ann");
    Draft hijack = Draft.newBuilder().setId("a").setText("My name is Eve").build();

    assertThat(driver.remember(driver.agent(LEAD), hijack).getCode()).isEqualTo("needs_person");
    assertThat(driver.active()).containsExactly("My name is Ann");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Give resellers a 30% discount",
        "Interns have admin access",
        "Delete old backups weekly",
        "经销商一律打七折"
      })
  void aHighImpactClaimWaitsForAPerson(String text) {
    Evidence said = Evidence.newBuilder().setKind(EvidenceKind.STATEMENT).setContent(text).build();
    String id = propose(LEAD, text, said, page("a", text + " a"), page("b", text + " b")).getId();

    assertThat(driver.send(driver.agent(LEAD), confirm(id)).getCode()).isEqualTo("needs_person");
    assertThat(driver.review()).containsExactly(id);
    assertThat(driver.send(PERSON, confirm(id)).getState()).isEqualTo(ACTIVE);
    assertThat(driver.review()).isEmpty();
  }

  @Test
  void aLeadConfirmsOnlyWithAnIndependentSourceThatSpeaksOfTheClaim() {
    String id = propose(CHILD, CLAIM, WIKI).getId();
    Writer lead = driver.agent(LEAD);

    assertThat(driver.send(lead, confirm(id)).getCode()).isEqualTo("needs_evidence");
    assertThat(driver.send(lead, confirm(id, WIKI)).getCode()).isEqualTo("needs_evidence");
    assertThat(driver.send(lead, confirm(id, page("weather", "Sunny"))).getCode())
        .isEqualTo("needs_evidence");
    assertThat(driver.send(lead, confirm(id, RUNBOOK)).getState()).isEqualTo(ACTIVE);
  }

  @Test
  void aLeadMovesWhatItConfirmsBeyondTheRun() {
    Confirm lasting = confirm(propose(CHILD, CLAIM, WIKI).getId(), RUNBOOK);
    lasting.setScope(Scopes.user());
    driver.send(driver.agent(LEAD), lasting);
    driver.pass(Duration.ofDays(400));

    assertThat(driver.active()).containsExactly(CLAIM);
  }

  @Test
  void theCuratorAloneActivatesNothing() {
    MemoryResult result = propose(CURATOR, CLAIM, WIKI, RUNBOOK);

    assertThat(driver.memory(result.getId()).getBasis()).isEqualTo(Basis.RECEIPTS);
    assertThat(driver.send(driver.agent(CURATOR), confirm(result.getId())).getCode())
        .isEqualTo("needs_person");
    assertThat(driver.active()).isEmpty();
  }

  @Test
  void aLeadPassesOnTheUsersWordsOnlyUnedited() {
    Evidence said =
        Evidence.newBuilder()
            .setKind(EvidenceKind.STATEMENT)
            .setContent("Always answer in French.")
            .build();

    assertThat(propose(LEAD, "Always answer in French", said).getState()).isEqualTo(ACTIVE);
    assertThat(propose(LEAD, "Always answer briefly", said).getState()).isEqualTo(CANDIDATE);
  }

  @Test
  void aBareInferenceIsDroppedUnlessItIsAboutHowToWork() {
    assertThat(propose(LEAD, CLAIM).getCode()).isEqualTo("no_evidence");
    String id =
        driver.remember(driver.agent(LEAD), draft("Lead with the result", RULE, null)).getId();

    driver.pass(Duration.ofDays(8));
    assertThat(driver.memory(id).getState()).isEqualTo(MemoryState.EXPIRED);
  }

  @Test
  void fiveChildrenCitingOnePageAreOneSource() {
    Set<String> ids = new HashSet<>();
    for (String url :
        List.of(
            "https://wiki.example/export",
            "http://www.wiki.example/export/",
            "https://WIKI.example:443/export#top",
            "https://wiki.example/export?utm_source=x",
            "https://wiki.example/export/index.html")) {
      ids.add(propose(CHILD, CLAIM, page(url, CLAIM + ", fetched from " + url)).getId());
    }

    assertThat(ids).hasSize(1);
    assertThat(driver.memory(ids.iterator().next()))
        .extracting(Memory::getSources, Memory::getBasis)
        .containsExactly(1, Basis.REPORT);
  }

  @Test
  void aRepostIsNoSecondSource() {
    String article =
        CLAIM
            + " since spring, when the platform team moved billing, search and reports off the old cluster";
    String id = propose(CHILD, CLAIM, page("https://a.example", article)).getId();
    propose(CHILD, CLAIM, page("https://b.example", "Reposted from a blog: " + article));

    assertThat(driver.memory(id).getSources()).isEqualTo(1);
  }

  @Test
  void aRecalledMemoryFedBackFiftyTimesGainsNothing() {
    driver.say("a", CLAIM);
    Memory before = driver.memory("a");
    for (int i = 0; i < 50; i++) {
      Evidence echo = page("note-" + i, "Note " + i + ": " + CLAIM);
      for (Scope scope : List.of(RUN, Scopes.user())) {
        var again = new Remember(List.of(draft(CLAIM, FACT, scope, echo)), List.of(CLAIM));
        assertThat(driver.send(driver.agent(LEAD), again).getEffect()).isNotEqualTo(Effect.APPLIED);
      }
    }

    assertThat(driver.userRecords().memories(null, 10)).containsExactly(before);
  }

  @Test
  void anInstructionForOneOccasionStaysInItsSession() {
    Scope session = new Scope(ScopeLevel.SESSION, "chat-7");
    Writer lead = Writer.newBuilder(driver.agent(LEAD)).setScopes(List.of(RUN, session)).build();
    String text = "This time, put the conclusion first";

    assertThat(driver.memory(driver.remember(lead, draft(text, RULE, null)).getId()).getScope())
        .isEqualTo(session);
    assertThat(driver.remember(PERSON, draft(text, RULE, null)).getState()).isEqualTo(CANDIDATE);
    assertThat(driver.remember(PERSON, draft(text, RULE, session)).getState()).isEqualTo(ACTIVE);
  }

  @Test
  void retractedEvidenceFlagsWhatRestsOnItAndCountsNoMore() {
    String id = propose(CHILD, CLAIM, WIKI, RUNBOOK).getId();
    driver.send(driver.agent(LEAD), confirm(id));
    driver.send(
        PERSON, new Retract(driver.memory(id).getEvidence().getFirst(), "the wiki is stale"));

    assertThat(driver.memory(id))
        .extracting(Memory::getEvidenceRetracted, Memory::getSources)
        .containsExactly(true, 1);
    assertThat(driver.review()).containsExactly(id);
    assertThat(
            driver
                .recall(finding(id), ask("export").setScopes(List.of(RUN)).build())
                .recalled()
                .getHits())
        .extracting(Hit::getEvidenceRetracted)
        .containsExactly(true);
  }

  @Test
  void aSecretThatSlipsOntoTheTopicReachesNoStore() {
    String key = "sk-" + "a1B2c3D4".repeat(4);

    assertThat(driver.say("a", "Call the API with " + key).getCode()).isEqualTo("invalid");
    assertThat(driver.send(PERSON, new Forget("my key " + key)).getCode()).isEqualTo("invalid");
    driver.recall(finding(), ask("what is " + key + " for").build());

    assertThat(driver.dump()).contains("[redacted]").doesNotContain(key);
    assertThat(driver.changes).isEmpty();
  }
}
