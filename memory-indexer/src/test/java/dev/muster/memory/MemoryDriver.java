package dev.muster.memory;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.MemoryStore;
import dev.muster.kit.store.Receipts;
import dev.muster.memory.govern.MemoryRules;
import dev.muster.memory.recall.Recall;
import dev.muster.memory.search.Ranked;
import dev.muster.memory.search.Search;
import dev.muster.memory.store.ReviewQueue;
import dev.muster.memory.store.UserRecords;
import dev.muster.schemas.memory.Confirm;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryReceipt;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.RunChores;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives commands to the rules, on a store in memory and a clock that the test moves. */
public final class MemoryDriver {
  public static final String USER = "ann";
  public static final Scope RUN = new Scope(ScopeLevel.RUN, "run-1");
  public static final Writer PERSON =
      Writer.newBuilder().setRole(WriterRole.PERSON).setName("pat").build();

  public final MemoryStore store = new MemoryStore();
  public final List<MemoryChange> changes = new ArrayList<>();
  public Instant now = Instant.parse("2026-01-01T00:00:00Z");
  private MemoryRules memoryRules = new MemoryRules(store);
  private int commands;

  public static Draft draft(String text) {
    return Draft.newBuilder().setText(text).build();
  }

  public static Draft draft(
      String text, MemoryKind kind, @Nullable Scope scope, Evidence... evidence) {
    return Draft.newBuilder()
        .setText(text)
        .setKind(kind)
        .setScope(scope)
        .setEvidence(List.of(evidence))
        .build();
  }

  public static Evidence page(String url, String content) {
    return Evidence.newBuilder()
        .setKind(EvidenceKind.TOOL_RESULT)
        .setSource(url)
        .setContent(content)
        .build();
  }

  public static Confirm confirm(String id, Evidence... evidence) {
    return Confirm.newBuilder().setId(id).setEvidence(List.of(evidence)).build();
  }

  public Writer agent(WriterRole role) {
    return new Writer(role, "agent", "task-" + commands, RUN.getName(), List.of(RUN), now);
  }

  public List<MemoryResult> send(MemoryCommand command) {
    memoryRules.apply(command, now, changes::add);
    return Receipts.find(store, command.getUser(), command.getId(), MemoryReceipt.class)
        .map(MemoryReceipt::getResults)
        .orElse(List.of());
  }

  public List<MemoryResult> send(String user, Writer writer, Object action) {
    return send(new MemoryCommand("command-" + ++commands, user, writer, action));
  }

  public MemoryResult send(Writer writer, Object action) {
    return send(USER, writer, action).getFirst();
  }

  public MemoryResult remember(Writer writer, Draft draft) {
    return send(writer, new Remember(List.of(draft), List.of()));
  }

  /** The user says something, and it is kept under {@code id}. */
  public MemoryResult say(String id, String text) {
    return remember(PERSON, Draft.newBuilder().setId(id).setText(text).build());
  }

  /** Lets time pass, and upkeep do all that is due. */
  public void pass(Duration time) {
    now = now.plus(time);
    while (memoryRules.choresDue(now)) {
      send("", PERSON, new RunChores());
    }
  }

  public void restart() {
    memoryRules = new MemoryRules(store);
  }

  public UserRecords userRecords() {
    return userRecords(USER);
  }

  public UserRecords userRecords(String user) {
    return UserRecords.of(store, user);
  }

  public Memory memory(String id) {
    return Objects.requireNonNull(userRecords().resolve(id), id);
  }

  public List<String> active() {
    return userRecords().memories(null, Integer.MAX_VALUE).stream()
        .filter(memory -> memory.getState() == MemoryState.ACTIVE)
        .map(Memory::getText)
        .toList();
  }

  public List<String> review() {
    return ReviewQueue.page(store, null, null, 100, memory -> true).stream()
        .map(Memory::getId)
        .toList();
  }

  /** Every key and value, as text to look for words in. */
  public String dump() {
    var all = new StringBuilder();
    store.scan(
        Key.of('!'),
        Key.of('~').end(),
        (key, value) -> {
          all.append(new String(key.bytes(), StandardCharsets.UTF_8));
          all.append(new String(value, StandardCharsets.UTF_8));
          return true;
        });
    return all.toString();
  }

  public Recall.Answer recall(Search search, RecallRequest request) {
    var answer =
        Recall.run(userRecords(request.getUser()), search, request, "trace-" + ++commands, now);
    send(request.getUser(), PERSON, answer.trace());
    return answer;
  }

  /** A search that nominates these ids, in this order, whatever is asked. */
  public static Search finding(String... ids) {
    List<Ranked> ranked = Stream.of(ids).map(id -> new Ranked(id, 1)).toList();
    return (userRecords, scopes, query, legs) -> new Search.Found(ranked, List.of(), 0, "", "");
  }

  public static RecallRequest.Builder ask(String query) {
    return RecallRequest.newBuilder().setUser(USER).setQuery(query);
  }
}
