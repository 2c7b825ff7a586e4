package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.models.schema.OutputFormat;
import dev.muster.models.schema.ToolSchema;
import dev.muster.schemas.common.Hashes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Fits a prompt to what one model can take, and writes the body of its request. */
final class Requests {
  /** The strictest server takes nine letters and digits. */
  private static final int ID_LENGTH = 9;

  private final ModelConfig config;
  private final Dialect dialect;
  private final ObjectNode options;

  Requests(ModelConfig config) {
    this.config = config;
    this.dialect = config.dialect();
    this.options = dialect.options(config.options());
  }

  /** Signed reasoning is good only for the model and the vendor that made it. */
  String source() {
    return config.vendor().name().toLowerCase(Locale.ROOT) + dialect.path() + "/" + config.name();
  }

  /**
   * The schema to enforce, if any. Other servers than the vendors' own apply it to all that the
   * model writes, and so would keep it from calling a tool.
   */
  Optional<OutputFormat> format(Prompt prompt) {
    boolean chosenByUser = options.has("response_format") || options.findValue("format") != null;
    return Optional.ofNullable(prompt.outputSchema())
        .filter(unused -> !chosenByUser)
        .filter(unused -> prompt.tools().isEmpty() || config.vendor().ownsFormat())
        .flatMap(schema -> OutputFormat.of(schema, dialect.rules()));
  }

  ObjectNode body(Prompt prompt, Optional<OutputFormat> format) {
    var images = new RequestImages(config);
    List<Prompt.Function> tools =
        prompt.tools().stream()
            .map(
                tool ->
                    new Prompt.Function(
                        tool.name(), tool.description(), ToolSchema.forWire(tool.input())))
            .toList();
    List<Prompt.Message> messages =
        prompt.messages().stream().map(this::own).map(images::load).toList();
    return dialect.request(
        new Prompt(
            prompt.system(),
            tools,
            messages,
            prompt.maxOutputTokens(),
            format.map(OutputFormat::schema).orElse(null)),
        config.stream());
  }

  /** An option may share an object with the output format, as an effort does. */
  ObjectNode withOptions(ObjectNode request) {
    ObjectNode body = request.objectNode().setAll(request);
    options.forEachEntry(
        (field, value) -> {
          JsonNode merged = value;
          if (request.path(field) instanceof ObjectNode own
              && own.has("format")
              && value instanceof ObjectNode given) {
            merged = own.deepCopy().setAll(given);
          }
          body.set(field, merged);
        });
    return body;
  }

  /** Rewrites another model's turn from its text and calls, as if this one had made it. */
  private Prompt.Message own(Prompt.Message message) {
    if (!(message instanceof Prompt.Exchange(Reply reply, List<Prompt.Result> results))
        || (reply.source() == null
            ? dialect.isOwn(reply.raw())
            : source().equals(reply.source()))) {
      return message;
    }
    List<Reply.Call> calls = new ArrayList<>();
    List<Prompt.Result> answers = new ArrayList<>();
    for (int i = 0; i < results.size(); i++) {
      Reply.Call call = reply.calls().get(i);
      Prompt.Result result = results.get(i);
      String id = Hashes.sha256(call.id()).substring(0, ID_LENGTH);
      calls.add(new Reply.Call(id, call.name(), Dialect.replayable(call.arguments())));
      answers.add(new Prompt.Result(id, result.content(), result.error(), result.images()));
    }
    JsonNode raw = dialect.turn(reply.text(), calls);
    return new Prompt.Exchange(new Reply(reply.text(), calls, reply.finish(), raw, null), answers);
  }
}
