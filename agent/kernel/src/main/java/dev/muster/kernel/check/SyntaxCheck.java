package dev.muster.kernel.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.YAMLException;

/** Passes if every JSON and YAML file that changed still parses. */
public record SyntaxCheck(String name) implements Tool {
  @Override
  public ToolSpec spec() {
    return CheckResults.spec(name).build();
  }

  @Override
  public ToolResult call(ToolCall call) throws IOException {
    List<String> problems = new ArrayList<>();
    for (String path : TaskChanges.of(call).paths()) {
      Path file = call.workspace().resolve(path);
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        problem(file).ifPresent(problem -> problems.add(path + ": " + problem));
      }
    }
    return problems.isEmpty()
        ? ToolResult.of("The changed JSON and YAML files parse", NullNode.getInstance())
        : CheckResults.failed(String.join("\n", problems));
  }

  private static Optional<String> problem(Path file) throws IOException {
    String name = file.toString().toLowerCase(Locale.ROOT);
    try {
      if (name.endsWith(".json")) {
        PlainJson.parse(textOf(file));
      } else if (name.endsWith(".yaml") || name.endsWith(".yml")) {
        new Yaml().composeAll(new StringReader(textOf(file))).forEach(document -> {});
      }
      return Optional.empty();
    } catch (YAMLException | InvalidInputException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static String textOf(Path file) throws IOException {
    return Texts.withoutByteOrderMark(new String(Files.readAllBytes(file), UTF_8));
  }
}
