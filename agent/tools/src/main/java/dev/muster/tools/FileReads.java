package dev.muster.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.config.ConfigNode;
import dev.muster.expressions.RegexSize;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.Optional;
import java.util.stream.Collectors;

/** The tools that read, list and search the workspace. */
final class FileReads {
  private static final int LINES = 500;
  private static final int FILES = 20;
  private static final int ENTRIES = 1_000;
  private static final int MATCHES = 200;
  private static final int MATCH_LENGTH = 400;
  private static final int DEPTH = 3;
  private static final int SEARCH_DEPTH = 64;

  private FileReads() {}

  static Tool read(String name, ConfigNode node, ProjectFiles project) {
    var input =
        new Arguments()
            .optional("path", "string", "The file, relative to the workspace.")
            .optional("paths", "string[]", "Several files, in place of path.")
            .optional("from_line", "integer", "The first line to read, from 1.")
            .optional("lines", "integer", "How many lines to read; by default " + LINES + ".");
    return tool(
        name, node, project, "Use to read a text file or a picture.", input, FileReads::readFiles);
  }

  static Tool list(String name, ConfigNode node, ProjectFiles project) {
    var input =
        new Arguments()
            .optional("path", "string", "The folder; by default the whole workspace.")
            .optional("depth", "integer", "How many levels to list; by default " + DEPTH + ".");
    return tool(name, node, project, "Use to see which files exist.", input, FileReads::listFiles);
  }

  static Tool search(String name, ConfigNode node, ProjectFiles project) {
    var input =
        new Arguments()
            .required("text", "string", "What to find, in any letter case.")
            .optional("regex", "boolean", "Whether text is an RE2 expression.")
            .optional("path", "string", "The file or folder; by default the whole workspace.");
    return tool(
        name,
        node,
        project,
        "Use to find the lines that hold some text.",
        input,
        FileReads::searchFiles);
  }

  private static Tool tool(
      String name,
      ConfigNode node,
      ProjectFiles project,
      String description,
      Arguments input,
      FileTool.Action action) {
    return new FileTool(
        ToolSettings.read(node)
            .declare(name, description, spec -> spec.input(input.schema()).effect(Effect.NONE)),
        project,
        action);
  }

  private static ToolResult readFiles(WorkspacePaths workspace, ToolCall call)
      throws ToolRefusal, IOException {
    JsonNode arguments = call.arguments();
    JsonNode paths = arguments.path("paths");
    if (arguments.has("path") == !paths.isEmpty() || paths.size() > FILES) {
      throw new ToolRefusal(
          ToolError.INVALID_ARGUMENTS,
          "Give either path, or paths with at most %d files".formatted(FILES));
    }
    if (paths.isEmpty()) {
      return readFile(workspace, arguments.path("path").asText(), call);
    }
    ObjectNode output = JsonNodeFactory.instance.objectNode();
    var read = new ArrayList<ToolResult>();
    var summaries = new ArrayList<String>();
    for (JsonNode path : paths) {
      try {
        ToolResult file = readFile(workspace, path.asText(), call);
        read.add(file);
        output.withObjectProperty("files").set(path.asText(), file.output());
        summaries.add(file.summary());
      } catch (ToolRefusal e) {
        output.withObjectProperty("failed").put(path.asText(), e.result().summary());
        summaries.add("not read: " + e.result().summary());
      }
    }
    String summary = String.join("; ", summaries);
    return output.has("files")
        ? read.stream().reduce(ToolResult.of(summary, output), Pictures::withThoseOf)
        : ToolResult.failure(ErrorClass.SEMANTIC, "not_found", summary).withOutput(output);
  }

  private static ToolResult readFile(WorkspacePaths workspace, String path, ToolCall call)
      throws ToolRefusal, IOException {
    long from = positive(call.arguments(), "from_line", 1);
    long count = positive(call.arguments(), "lines", LINES);
    Path file = workspace.existing(path);
    String name = workspace.name(file);
    byte[] content = workspace.read(file);
    Optional<ToolResult> picture = Pictures.result(name, content, call.artifacts());
    if (picture.isPresent()) {
      return picture.get().withSource("file:" + name);
    }
    String text = workspace.text(file, content);
    long total = text.lines().count();
    long last = Math.min(total, from + count - 1);
    if (from > Math.max(1, total)) {
      throw new ToolRefusal(
          ToolError.INVALID_ARGUMENTS, "%s has only %d lines".formatted(name, total));
    }
    String part = text.lines().skip(from - 1).limit(count).collect(Collectors.joining("\n"));
    String summary =
        total == 0
            ? name + " is empty"
            : "%s: lines %d to %d of %d".formatted(name, from, last, total);
    ToolResult result = ToolResult.of(summary, TextNode.valueOf(part)).withSource("file:" + name);
    return last < total ? result.withHint("Read on with from_line " + (last + 1) + ".") : result;
  }

  private static ToolResult listFiles(WorkspacePaths workspace, ToolCall call)
      throws ToolRefusal, IOException {
    Path start = workspace.existing(call.arguments().path("path").asText("."));
    int depth = positive(call.arguments(), "depth", DEPTH);
    ArrayNode entries = JsonNodeFactory.instance.arrayNode();
    boolean whole =
        workspace.walk(
            start,
            depth,
            (path, attributes) -> {
              if (entries.size() == ENTRIES) {
                return false;
              }
              entries.add(workspace.name(path) + kind(attributes));
              return true;
            });
    String summary =
        "%d entries in %s, to depth %d".formatted(entries.size(), workspace.name(start), depth);
    return whole
        ? ToolResult.of(summary, entries)
        : ToolResult.of("Only the first " + summary, entries)
            .withHint("List one folder, or fewer levels.");
  }

  private static String kind(BasicFileAttributes attributes) {
    if (attributes.isDirectory()) {
      return "/";
    }
    return attributes.isSymbolicLink() ? " (link)" : " (" + attributes.size() + " bytes)";
  }

  private static ToolResult searchFiles(WorkspacePaths workspace, ToolCall call)
      throws ToolRefusal, IOException {
    Path start = workspace.existing(call.arguments().path("path").asText("."));
    var search = new Search(workspace, pattern(call.arguments()));
    workspace.walk(start, SEARCH_DEPTH, search);
    String summary =
        "%d matching lines in %s".formatted(search.total, workspace.name(start))
            + (search.total > MATCHES ? "; the first " + MATCHES + " are shown" : "")
            + (search.skipped > 0
                ? "; " + search.skipped + " binary, huge or unreadable files were not searched"
                : "");
    return ToolResult.of(summary, search.matches).withSource("file:" + workspace.name(start));
  }

  /** RE2 runs in linear time, so no expression of a sane size can hold a worker. */
  private static Pattern pattern(JsonNode arguments) throws ToolRefusal {
    String text = arguments.path("text").asText();
    String regex = arguments.path("regex").asBoolean() ? text : Pattern.quote(text);
    if (RegexSize.of(regex) > RegexSize.MOST) {
      throw new ToolRefusal("invalid_regex", "The expression is too large; repeat less");
    }
    try {
      return Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
    } catch (PatternSyntaxException e) {
      throw new ToolRefusal("invalid_regex", String.valueOf(e.getMessage()));
    }
  }

  private static int positive(JsonNode arguments, String name, int absent) throws ToolRefusal {
    JsonNode value = arguments.path(name);
    if (value.isNumber() && (!value.canConvertToInt() || value.asInt() < 1)) {
      throw new ToolRefusal(
          ToolError.INVALID_ARGUMENTS, name + " must be from 1 to " + Integer.MAX_VALUE);
    }
    return value.asInt(absent);
  }

  private static final class Search implements WorkspacePaths.Visitor {
    private final WorkspacePaths workspace;
    private final Pattern pattern;
    private final ArrayNode matches = JsonNodeFactory.instance.arrayNode();
    private long total;
    private long skipped;

    Search(WorkspacePaths workspace, Pattern pattern) {
      this.workspace = workspace;
      this.pattern = pattern;
    }

    @Override
    public boolean visit(Path path, BasicFileAttributes attributes) throws IOException {
      if (attributes.isRegularFile()) {
        try {
          search(
              workspace.name(path), workspace.text(path, workspace.read(path)).lines().iterator());
        } catch (ToolRefusal | AccessDeniedException e) {
          skipped++;
        }
      }
      return true;
    }

    private void search(String name, Iterator<String> lines) {
      for (long number = 1; lines.hasNext(); number++) {
        String line = lines.next();
        if (pattern.matcher(line).find() && ++total <= MATCHES) {
          String shown =
              line.length() > MATCH_LENGTH ? line.substring(0, MATCH_LENGTH) + "..." : line;
          matches.add(name + ":" + number + ": " + shown);
        }
      }
    }
  }
}
