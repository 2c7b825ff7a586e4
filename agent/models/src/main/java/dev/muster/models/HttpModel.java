package dev.muster.models;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.models.schema.OutputFormat;
import dev.muster.runtime.process.Program;
import java.net.URI;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A model behind an HTTP endpoint. It repeats a request only after a refusal that costs nothing and
 * that it can fix: of an expired key, of the default limit on the reply, or of an {@link Extra}.
 */
public final class HttpModel implements Model {
  private final ModelConfig config;
  private final Dialect dialect;
  private final Requests requests;
  private final ModelEndpoint endpoint;
  private final ApiKey apiKey;
  private final boolean outputIsDefault;

  /** What the server took after it refused a higher limit on the reply. */
  private volatile int acceptedOutput = Integer.MAX_VALUE;

  /** The value that the server last refused for each extra. */
  private final Map<Extra, JsonNode> refused = new ConcurrentHashMap<>();

  public HttpModel(ModelConfig config, Map<String, String> environment) {
    this(config, environment, null, false);
  }

  HttpModel(
      ModelConfig config,
      Map<String, String> environment,
      @Nullable Program keyCommand,
      boolean outputIsDefault) {
    this.outputIsDefault = outputIsDefault;
    this.config = config;
    this.dialect = config.dialect();
    this.requests = new Requests(config);
    this.endpoint = new ModelEndpoint(config, environment);
    this.apiKey = new ApiKey(config, environment, keyCommand);
  }

  @Override
  public Reply complete(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    return traced(
            (asked, shown) ->
                within(
                    Math.min(asked.maxOutputTokens(), acceptedOutput),
                    limit ->
                        ask(
                            new Prompt(
                                asked.system(),
                                asked.tools(),
                                asked.messages(),
                                limit,
                                asked.outputSchema()),
                            shown)))
        .complete(prompt, deltas);
  }

  private Model traced(Model untraced) {
    String vendor = config.format() == Provider.ANTHROPIC ? "anthropic" : "openai";
    return new TracedModel(vendor, config.name(), config.baseUrl().getHost(), untraced);
  }

  /**
   * Sends a program's own request, changed only in the model's name and the limit on the reply.
   *
   * @param live gets a stream's events once the model has begun to write, except those that end it
   */
  public WireReply forward(
      WireRequest request, int output, Consumer<Delta> deltas, Consumer<String> live)
      throws InterruptedException {
    Dialect wire = request.format().dialect(config);
    var relay = new EventRelay(request, live);
    var body = new AtomicReference<JsonNode>();
    Model untraced =
        (unused, shown) ->
            within(
                Math.min(output, acceptedOutput),
                limit -> {
                  ObjectNode sent = request.bodyFor(config, limit);
                  body.set(post(wire, request.headers(), sent, () -> relay.of(wire.stream(shown))));
                  return wire.reply(requireNonNull(body.get()).deepCopy(), new CallIds(unused));
                });
    Reply reply = traced(untraced).complete(new Prompt("", List.of(), List.of(), output), deltas);
    return new WireReply(reply, requireNonNull(body.get()), relay.events());
  }

  private interface Limited {
    Reply ask(int output) throws InterruptedException;
  }

  private Reply within(int output, Limited call) throws InterruptedException {
    try {
      return call.ask(output);
    } catch (ModelException e) {
      if (!outputIsDefault
          || output <= ModelConfig.MODEST_OUTPUT_TOKENS
          || !ProviderErrors.refusesOutputLimit(e, output)) {
        throw e;
      }
      Reply reply = within(output / 2, call);
      // What a context or an account has room for differs from call to call.
      if (e.kind() == Kind.REJECTED) {
        acceptedOutput = Math.min(acceptedOutput, output / 2);
      }
      return reply;
    }
  }

  private Reply ask(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    Optional<OutputFormat> format = requests.format(prompt);
    ObjectNode request = requests.body(prompt, format);
    Reply reply = dialect.reply(postWhatIsAccepted(request, deltas), new CallIds(prompt));
    String text =
        format
            .filter(unused -> !Extra.OUTPUT_FORMAT.in(request).isMissingNode())
            .map(enforced -> enforced.restore(reply.text()))
            .orElse(reply.text());
    return new Reply(
        text, reply.calls(), reply.finish(), reply.raw(), reply.usage(), requests.source());
  }

  /** Takes the extras that the server refuses out of the request. */
  private JsonNode postWhatIsAccepted(ObjectNode request, Consumer<Delta> deltas)
      throws InterruptedException {
    refused.forEach(
        (extra, value) -> {
          if (extra.in(request).equals(value)) {
            extra.removeFrom(request);
          }
        });
    Map<Extra, JsonNode> removed = new EnumMap<>(Extra.class);
    while (true) {
      try {
        JsonNode body =
            post(dialect, Map.of(), requests.withOptions(request), () -> dialect.stream(deltas));
        // Only an answer shows that they were the cause.
        refused.putAll(removed);
        return body;
      } catch (ModelException e) {
        Extra suspect =
            Stream.of(Extra.values())
                .filter(extra -> !extra.in(request).isMissingNode() && extra.mayHaveCaused(e))
                .findFirst()
                .orElseThrow(() -> e);
        removed.put(suspect, suspect.in(request));
        suspect.removeFrom(request);
      }
    }
  }

  private JsonNode post(
      Dialect wire, Map<String, String> headers, JsonNode request, Supplier<ReplyStream> stream)
      throws InterruptedException {
    String key = apiKey.current();
    try {
      return transfer(key).post(wire.path(), headers, request, stream.get());
    } catch (ModelException e) {
      boolean mayHaveExpired = e.kind() == Kind.CREDENTIALS || e.kind() == Kind.PERMISSION;
      String newer = mayHaveExpired ? apiKey.otherThan(key) : key;
      if (newer.equals(key)) {
        throw e;
      }
      return transfer(newer).post(wire.path(), headers, request, stream.get());
    }
  }

  private Transfer transfer(String key) {
    return new Transfer(endpoint, key, config.timeout());
  }

  /** What the server says of itself at a path below {@code base_url}, which may begin with /.. */
  JsonNode describe(String path, Duration timeout) throws InterruptedException {
    URI address = endpoint.address(path).normalize();
    return new Transfer(endpoint, apiKey.current(), timeout)
        .get(address, dialect.stream(delta -> {}));
  }
}
