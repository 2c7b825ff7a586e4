package dev.muster.kernel;

import com.fasterxml.jackson.annotation.JsonMerge;
import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.common.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every result that the task has had. The model reads it on demand, and facts cite it. */
final class Archive {
  private static final int CALL_TOKENS = 40;
  private static final int LINE_TOKENS = 80;

  /**
   * One result.
   *
   * @param label the id as the model knows it, without the task's own name
   * @param head the conclusion
   * @param body the output, or its start if an artifact holds the whole
   * @param length how many characters the output has
   */
  record Entry(
      String id,
      String label,
      String call,
      String fingerprint,
      String head,
      String body,
      int length,
      @Nullable String source,
      @Nullable String reference,
      boolean sensitive,
      boolean failed) {
    /** Enough for any trimmed view; the rest is read back by reference. */
    private static final int KEPT_CHARS = 32 * 1024;

    static Entry of(
        String tool, JsonNode arguments, String fingerprint, ToolResult result, boolean sensitive) {
      String body = Json.show(result.output());
      String kept =
          result.reference() == null
              ? body
              : body.substring(0, Math.min(body.length(), KEPT_CHARS));
      String call = tool + " " + TokenEstimate.shorten(arguments.toString(), CALL_TOKENS);
      String id = result.evidenceId();
      String label = id.substring(Math.max(0, id.lastIndexOf('#')));
      return new Entry(
          id,
          label,
          call,
          fingerprint,
          describe(result),
          kept,
          body.length(),
          result.source(),
          result.reference(),
          sensitive,
          !result.succeeded());
    }

    private static String describe(ToolResult result) {
      ToolError error = result.error();
      String head =
          error == null ? result.summary() : "Error " + error.code() + ": " + error.cause();
      String candidates =
          error == null || error.candidates().isEmpty()
              ? ""
              : "\nCandidates: " + String.join(", ", error.candidates());
      return head + candidates + (result.hint() == null ? "" : "\nHint: " + result.hint());
    }

    Entry labelled(String name) {
      return new Entry(
          id, name, call, fingerprint, head, body, length, source, reference, sensitive, failed);
    }

    String text() {
      return body.isEmpty() ? head : head + "\n" + body;
    }

    /** The result for the model: its conclusion first, and word of anything that was cut. */
    String show(int tokens) {
      String start = start(tokens);
      String trimmed =
          start.length() == length
              ? ""
              : "\n[Trimmed to %d of %d characters. read_evidence with id %s and offset %d gives more.]"
                  .formatted(start.length(), length, label, start.length());
      return "["
          + label
          + "] "
          + conclusion(tokens)
          + (start.isEmpty() ? "" : "\n" + start)
          + trimmed;
    }

    private String conclusion(int tokens) {
      return TokenEstimate.shorten(head, body.isEmpty() ? tokens : tokens / 2);
    }

    private String start(int tokens) {
      return TokenEstimate.prefix(body, tokens - TokenEstimate.of(conclusion(tokens)));
    }

    String line() {
      return "["
          + label()
          + "] "
          + call
          + " -> "
          + TokenEstimate.shorten(text(), LINE_TOKENS).replace('\n', ' ');
    }
  }

  @JsonMerge private final ArchivePages entries;
  private final Map<String, List<String>> pagesRead = new HashMap<>();
  private boolean hidesText;

  Archive(ArtifactStore artifacts) {
    this.entries = new ArchivePages(artifacts);
  }

  /** Prepares for a checkpoint. */
  void store() {
    entries.store();
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Shows an entry, and remembers if that left some of it out. */
  String show(Entry entry, int tokens) {
    hidesText |= entry.start(tokens).length() < entry.length();
    return entry.show(tokens);
  }

  void compacted() {
    hidesText |= !entries.isEmpty();
  }

  /** Whether there is text that the model can see only by asking for it. */
  boolean hidesText() {
    return hidesText;
  }

  void pageRead(Entry entry, String page) {
    pagesRead.computeIfAbsent(entry.id(), id -> new ArrayList<>()).add(page);
  }

  /** An entry's text, and the parts beyond it that the model has read. */
  Stream<String> knownText(Entry entry) {
    return Stream.concat(
        Stream.of(entry.text()), pagesRead.getOrDefault(entry.id(), List.of()).stream());
  }

  boolean has(String label) {
    return entries.all().containsKey(label);
  }

  Entry add(Entry entry) {
    entries.add(entry);
    return entry;
  }

  /** Finds an entry by its id, however the model writes it: 7, #7, [#7] or in full. */
  Entry get(String cited) {
    String id = cited.strip().replaceAll("^\\[|]$", "");
    int hash = id.lastIndexOf('#');
    return Optional.ofNullable(
            entries.all().getOrDefault(id, entries.all().get("#" + id.substring(hash + 1))))
        .filter(entry -> hash <= 0 || entry.id().equals(id))
        .orElseThrow(
            () ->
                new CallRefusal(
                    "There is no evidence "
                        + Spelling.quote(cited)
                        + ". Cite only ids that you were given."));
  }

  List<Entry> entries() {
    return List.copyOf(entries.all().values());
  }

  List<String> idsOf(String fingerprint) {
    return entries.all().values().stream()
        .filter(entry -> entry.fingerprint().equals(fingerprint))
        .map(Entry::id)
        .toList();
  }
}
