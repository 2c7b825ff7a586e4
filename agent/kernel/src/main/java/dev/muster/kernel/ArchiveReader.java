package dev.muster.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Effect;
import dev.muster.api.TaskContext;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.kernel.OwnTool.Answer;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Lets the model read what was trimmed, or what a compaction left out. */
final class ArchiveReader implements Toolkit {
  private static final int MAX_MATCHES = 20;
  private static final int MATCH_MARGIN = 100;

  private final TaskContext context;
  private final TaskState state;
  private final int pageTokens;

  ArchiveReader(TaskContext context, TaskState state, int pageTokens) {
    this.context = context;
    this.state = state;
    this.pageTokens = pageTokens;
  }

  @Override
  public List<OwnTool> tools() {
    return List.of(OwnTool.named("read_evidence", OwnTool.Use.READS, this::read));
  }

  private Answer read(JsonNode arguments) {
    String id = arguments.path("id").asText("");
    String search = arguments.path("search").asText("");
    if (id.isEmpty() && search.isEmpty()) {
      throw new CallRefusal("Give an id, or text to search for.");
    }
    String text =
        id.isEmpty()
            ? searchAll(search)
            : state.findings.find(id).map(Findings::line).orElseGet(() -> readOne(id, arguments));
    return text.isEmpty() ? new Answer("Nothing matches.", false) : new Answer(text, true);
  }

  private String searchAll(String search) {
    Pattern pattern = literal(search);
    Stream<String> facts =
        state.findings.all().stream().map(Findings::line).filter(pattern.asPredicate());
    Stream<String> results =
        state.archive.entries().stream()
            .flatMap(
                entry ->
                    Stream.concat(
                            matches(entry.body(), pattern),
                            Stream.of(entry.line()).filter(pattern.asPredicate()))
                        .limit(1)
                        .map(match -> "[" + entry.label() + "] " + match));
    return list(Stream.concat(facts, results));
  }

  private String readOne(String id, JsonNode arguments) {
    Archive.Entry entry = state.archive.get(id);
    if (entry.reference() == null) {
      return view(entry.body().isEmpty() ? entry.head() : entry.body(), arguments);
    }
    ToolResult page = context.tools().callOwn(new WholeResult(entry), arguments);
    if (!page.succeeded()) {
      return page.summary();
    }
    state.archive.pageRead(entry, page.output().asText());
    return page.output().asText();
  }

  private String view(String whole, JsonNode arguments) {
    String search = arguments.path("search").asText("");
    if (!search.isEmpty()) {
      return list(matches(whole, literal(search)));
    }
    int from = Math.clamp(arguments.path("offset").asLong(), 0, whole.length());
    String page = TokenEstimate.prefix(whole.substring(from), pageTokens);
    int to = from + page.length();
    return to == whole.length()
        ? page
        : page + "\n[Up to offset " + to + " of " + whole.length() + ".]";
  }

  private String list(Stream<String> matches) {
    List<String> found = matches.limit(MAX_MATCHES + 1).toList();
    String more = found.size() > MAX_MATCHES ? "\n[There are more; search more narrowly.]" : "";
    return TokenEstimate.shorten(
            found.stream().limit(MAX_MATCHES).collect(joining("\n")), pageTokens)
        + more;
  }

  private static Pattern literal(String search) {
    return Pattern.compile(
        search, Pattern.LITERAL | Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE);
  }

  private static Stream<String> matches(String text, Pattern pattern) {
    return pattern
        .matcher(text)
        .results()
        .map(
            match -> {
              int from = Math.max(0, match.start() - MATCH_MARGIN);
              return "offset "
                  + from
                  + ": "
                  + text.substring(from, Math.min(text.length(), match.end() + MATCH_MARGIN))
                      .replace('\n', ' ');
            });
  }

  /**
   * Reads from the artifact store in a journalled step, so that a replay needs only the journal.
   */
  private final class WholeResult implements Tool {
    private final Archive.Entry entry;

    WholeResult(Archive.Entry entry) {
      this.entry = entry;
    }

    @Override
    public ToolSpec spec() {
      return ToolSpec.builder("read_evidence", "Reads part of a large result.")
          .effect(Effect.NONE)
          .sensitive(entry.sensitive())
          .build();
    }

    @Override
    public ToolResult call(ToolCall call) {
      String whole = new String(call.artifacts().get(requireNonNull(entry.reference())), UTF_8);
      return ToolResult.of(
          "Part of " + entry.label(), TextNode.valueOf(view(whole, call.arguments())));
    }
  }
}
