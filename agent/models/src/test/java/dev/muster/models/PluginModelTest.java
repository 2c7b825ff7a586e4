package dev.muster.models;

import static dev.muster.models.ModelFixtures.answered;
import static dev.muster.models.ModelFixtures.failure;
import static dev.muster.models.ModelFixtures.json;
import static dev.muster.models.ModelFixtures.prompt;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Delta;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.api.ModelProvider;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.Reply.Finish;
import dev.muster.api.TokenUsage;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class PluginModelTest {
  @TempDir static Path folder;

  /** Each model's name says what it does. */
  public static final class Acme implements ModelProvider {
    @Override
    public String name() {
      return "acme";
    }

    @Override
    public Model create(String model, JsonNode options) {
      return switch (model) {
        case "echo" ->
            (prompt, deltas) -> {
              deltas.accept(new Delta(Delta.Kind.TEXT, "piece"));
              var call = new Reply.Call("same", "look", "{}");
              String seen =
                  prompt.messages().getLast() instanceof Prompt.Exchange last
                      ? last.reply().raw().toString()
                      : options.toString();
              return new Reply(seen, List.of(call, call), Finish.COMPLETE, json("['mine']"), null);
            };
        case "busy" ->
            (prompt, deltas) -> {
              throw new ModelException(
                  Kind.UNAVAILABLE,
                  "not now, " + options.findValue("key").asText(),
                  Duration.ofSeconds(7),
                  500);
            };
        case "broken" ->
            (prompt, deltas) -> {
              throw new NoClassDefFoundError("Sdk");
            };
        case "negative" ->
            (prompt, deltas) ->
                new Reply("", List.of(), Finish.COMPLETE, new TokenUsage(-1, 0, 0, 0));
        case "textless" -> (prompt, deltas) -> new Reply(null, List.of(), Finish.COMPLETE, null);
        case "silent" ->
            (prompt, deltas) -> {
              new CountDownLatch(1).await();
              return null;
            };
        default -> throw new IllegalArgumentException("acme has no " + model);
      };
    }
  }

  @BeforeAll
  static void writeJar() throws IOException {
    try (var jar = new JarOutputStream(Files.newOutputStream(folder.resolve("acme.jar")))) {
      jar.putNextEntry(new JarEntry("META-INF/services/" + ModelProvider.class.getName()));
      jar.write(Acme.class.getName().getBytes(UTF_8));
    }
  }

  private static ConfigNode file(String entry) {
    String yaml = "{version: 1, plugins: [acme.jar], models: {m: {" + entry + "}}}";
    return ConfigFile.parse(yaml.getBytes(UTF_8), folder.resolve("muster.yaml"), Map.of());
  }

  private static ModelConfig config(String entry) {
    ConfigNode root = file("provider: acme, " + entry);
    return new Models(root).find("m", root);
  }

  private static Model model(String entry) {
    return new Models(file("provider: acme, " + entry)).connect(config(entry));
  }

  @Test
  void optionsGoThroughAndCallsGetIdsOfTheirOwn() throws InterruptedException {
    List<Delta> pieces = new ArrayList<>();
    Reply reply = model("name: echo, options: {model: x, a: [1]}").complete(prompt(), pieces::add);

    assertThat(json(reply.text())).isEqualTo(json("{'model':'x','a':[1]}"));
    assertThat(reply.calls()).map(Reply.Call::id).containsExactly("same", "call_1");
    assertThat(pieces).map(Delta::text).containsExactly("piece");
  }

  @Test
  void aModelGetsOnlyItsOwnRawMessagesBack() throws InterruptedException {
    Model model = model("name: echo");
    var foreign = new Reply("Hi.", List.of(), Finish.COMPLETE, json("['secret']"), null, "other");

    assertThat(model.complete(prompt(answered(model.complete(prompt())))).text()).contains("mine");
    assertThat(model.complete(prompt(answered(foreign))).text()).isEqualTo("{\"text\":\"Hi.\"}");
  }

  @Test
  void anOutageKeepsItsKindAndNamesNoOption() {
    ModelException busy = failure(model("name: busy, options: {login: {key: open-sesame}}"));

    assertThat(busy).hasMessage("busy at acme: not now, [redacted]");
    assertThat(busy.isServerError()).isTrue();
    assertThat(busy.retryAfter()).hasSeconds(7);
  }

  @Test
  void outagesAreToldApartByOptionsToo() {
    assertThat(config("name: echo, options: {region: a}").identity())
        .isNotEqualTo(config("name: echo, options: {region: b}").identity());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      name: broken                | LOST    | NoClassDefFoundError: Sdk
      name: negative              | LOST    | a count of tokens is negative
      name: textless              | LOST    | the reply has no text
      name: silent, timeout: 20ms | STALLED | silent at acme was silent for 20ms
      """)
  void aFaultyPluginFailsOneCall(String entry, Kind kind, String words) {
    ModelException failure = failure(model(entry));

    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure).hasMessageContaining(words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      provider: gemini, name: x                      | models.m.provider: unknown provider 'gemini'; expected one of acme, anthropic, openai, openai-responses
      provider: acme, name: x                        | models.m: acme has no x
      provider: acme, name: echo, api_key_env: KEY   | models.m: unknown key 'api_key_env'
      """)
  void aWrongEntryIsRefusedAtItsKey(String entry, String words) {
    assertThatThrownBy(() -> new Models(file(entry)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(words);
  }

  @Test
  void builtInProvidersNeedNoJarToBeThere() {
    String yaml =
        "{version: 1, plugins: [none.jar], models: {m: {provider: OpenAI, name: x, api_key_env: K}}}";
    ConfigNode root =
        ConfigFile.parse(yaml.getBytes(UTF_8), folder.resolve("muster.yaml"), Map.of());

    assertThat(new Models(root).find("m", root).identity())
        .isEqualTo("openai https://api.openai.com/v1 x K null");
  }
}
