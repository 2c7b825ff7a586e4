package dev.muster.memory.recall;

import static dev.muster.memory.MemoryDriver.PERSON;
import static dev.muster.memory.MemoryDriver.RUN;
import static dev.muster.memory.MemoryDriver.ask;
import static dev.muster.memory.MemoryDriver.confirm;
import static dev.muster.memory.MemoryDriver.draft;
import static dev.muster.memory.MemoryDriver.page;
import static dev.muster.schemas.memory.MemoryKind.EVENT;
import static dev.muster.schemas.memory.MemoryKind.FACT;
import static dev.muster.schemas.memory.MemoryState.ACTIVE;
import static dev.muster.schemas.memory.MemoryState.CANDIDATE;
import static dev.muster.schemas.memory.WriterRole.CHILD;
import static dev.muster.schemas.memory.WriterRole.CURATOR;
import static dev.muster.schemas.memory.WriterRole.LEAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.memory.MemoryDriver;
import dev.muster.memory.govern.Scopes;
import dev.muster.memory.search.Ranked;
import dev.muster.memory.search.Search;
import dev.muster.schemas.memory.Confirm;
import dev.muster.schemas.memory.Correct;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Forget;
import dev.muster.schemas.memory.ForgetUser;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.Reject;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.Tidy;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random commands from every kind of writer, against an index that nominates anything at all. */
@Tag("full")
class RecallPropertyTest {
  private static final List<String> USERS = List.of("ann", "ann\u00e9", "an", "bob");
  private static final List<Scope> SCOPES =
      List.of(
          Scopes.user(),
          RUN,
          new Scope(ScopeLevel.RUN, "run-2"),
          new Scope(ScopeLevel.PROJECT, "p"),
          new Scope(ScopeLevel.SESSION, "s"));
  private static final List<String> FORMS =
      List.of(
          "I love %s",
          "I hate %s",
          "I really like %s",
          "My name is %s",
          "I work at %s",
          "我喜欢%s",
          "我讨厌%s",
          "The price of %s is 5");
  private static final List<String> THINGS = List.of("tea", "jazz", "咖啡");

  private final MemoryDriver driver = new MemoryDriver();
  private final List<String> ids = new ArrayList<>(List.of("a", "b", "c", "d"));

  /** Each memory as the change feed last showed it, which is all that this test trusts. */
  private final Map<List<String>, Memory> published = new HashMap<>();

  static LongStream seeds() {
    return LongStream.range(0, 100);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void recallReturnsOnlyTheUsersActiveMemoriesInDateAndInScope(long seed) {
    var random = new Random(seed);
    int hits = 0;
    for (int step = 0; step < 150; step++) {
      act(random);
      String user = pick(USERS, random);
      List<Scope> scopes = List.of(pick(SCOPES, random), pick(SCOPES, random));
      List<Ranked> anything =
          ids.stream().map(id -> new Ranked(id, 1 + random.nextFloat())).toList();
      Search lying =
          (userRecords, within, query, legs) ->
              new Search.Found(anything, anything.reversed(), 1, "", "");

      for (Hit hit :
          driver
              .recall(lying, ask("x").setUser(user).setScopes(scopes).setTop(100).build())
              .recalled()
              .getHits()) {
        hits++;
        assertThat(published.get(List.of(user, hit.getId())))
            .as("step %d", step)
            .isNotNull()
            .matches(memory -> memory.getState() == ACTIVE, "active")
            .matches(
                memory ->
                    memory.getExpiresAt() == null || memory.getExpiresAt().isAfter(driver.now),
                "in date")
            .matches(
                memory ->
                    memory.getScope().equals(Scopes.user()) || scopes.contains(memory.getScope()),
                "in scope")
            .extracting(Memory::getText, Memory::getVersion)
            .containsExactly(hit.getText(), hit.getVersion());
      }
    }
    assertThat(hits).isPositive();
  }

  private void act(Random random) {
    WriterRole role =
        pick(
            List.of(WriterRole.PERSON, WriterRole.PERSON, WriterRole.PERSON, LEAD, CHILD, CURATOR),
            random);
    Writer writer = role == WriterRole.PERSON ? PERSON : driver.agent(role);
    driver.send(pick(USERS, random), writer, action(random));
    for (MemoryChange change : driver.changes) {
      Memory memory = change.getMemory();
      if (memory != null && (role == CHILD || role == CURATOR)) {
        assertThat(memory.getState()).isEqualTo(CANDIDATE);
        assertThat(role == CURATOR || memory.getScope().equals(RUN)).isTrue();
      }
      if (memory != null && role == LEAD && memory.getHighImpact()) {
        assertThat(memory.getState()).isNotEqualTo(ACTIVE);
      }
    }
    follow();
    // Time mostly passes without upkeep, so that recall itself has to mind the date.
    driver.now = driver.now.plus(Duration.ofHours(random.nextInt(3)));
    if (random.nextInt(20) == 0) {
      driver.restart();
      driver.pass(Duration.ZERO);
      follow();
    }
  }

  private void follow() {
    for (MemoryChange change : driver.changes) {
      Memory memory = change.getMemory();
      if (memory == null) {
        published.keySet().removeIf(key -> key.getFirst().equals(change.getUser()));
      } else if (published.put(List.of(change.getUser(), memory.getId()), memory) == null
          && !ids.contains(memory.getId())) {
        ids.add(memory.getId());
      }
    }
    driver.changes.clear();
  }

  private Object action(Random random) {
    String id = pick(ids, random);
    String text = pick(FORMS, random).formatted(pick(THINGS, random));
    Evidence seen = page("page-" + random.nextInt(3), text + " " + random.nextInt(3));
    return switch (random.nextInt(30)) {
      case 0 -> new ForgetUser();
      case 1, 2 -> new Forget(id);
      case 3, 4 -> new Reject(id, "");
      case 5, 6, 7 -> new Correct(id, text, "");
      case 8, 9, 10, 11 ->
          new Confirm(id, "", pick(SCOPES, random), random.nextBoolean(), List.of(seen), List.of());
      case 12, 13 -> confirm(id, seen);
      case 14 -> new Tidy();
      default -> {
        Draft draft =
            draft(text, random.nextInt(5) == 0 ? EVENT : FACT, pick(SCOPES, random), seen);
        draft.setId(random.nextInt(3) == 0 ? id : null);
        draft.setExpiresAt(random.nextInt(4) == 0 ? driver.now.plus(Duration.ofHours(5)) : null);
        yield new Remember(List.of(draft), List.of());
      }
    };
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
