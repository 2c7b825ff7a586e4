package dev.muster.models;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.api.ModelProvider;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.config.ConfigNode;
import dev.muster.config.PluginJars;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.Spelling;
import io.opentelemetry.context.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Holds a plugin's model to what the kernel expects of every model. */
final class PluginModel implements Model {
  private static final List<String> KEYS =
      List.of(
          "provider",
          "name",
          "options",
          "lane",
          "price",
          "context_tokens",
          "max_output_tokens",
          "timeout",
          "images",
          "fallback");

  private final ModelConfig config;
  private final Model model;
  private final String source;

  private PluginModel(ModelConfig config, Model model) {
    this.config = config;
    this.model = model;
    this.source = "plugin/" + config.provider() + "/" + config.name();
  }

  /** The model of an entry whose provider is not built in. */
  static Model of(ModelConfig config, ConfigNode entry, PluginJars plugins) {
    ModelProvider provider = choose(config.provider(), entry.get("provider"), plugins);
    entry.allowOnly(KEYS);
    ObjectNode options = JsonNodeFactory.instance.objectNode().setAll(config.options());
    try {
      var model = new PluginModel(config, provider.create(config.name(), options.deepCopy()));
      return new TracedModel(config.provider(), config.name(), null, model);
    } catch (RuntimeException | LinkageError e) {
      throw entry.error(
          e instanceof IllegalArgumentException
              ? String.valueOf(e.getMessage())
              : "its provider failed: " + e);
    }
  }

  private static ModelProvider choose(String name, ConfigNode at, PluginJars plugins) {
    List<ModelProvider> all = plugins.instances(ModelProvider.class);
    List<ModelProvider> named = all.stream().filter(each -> name.equals(each.name())).toList();
    if (named.size() > 1) {
      throw at.error("two plugins have a provider named " + Spelling.quote(name));
    }
    if (named.isEmpty()) {
      Stream<String> builtIn = Stream.of(Provider.values()).map(Provider::toString);
      throw at.error(
          Spelling.unknown(
              "provider",
              name,
              Stream.concat(builtIn, all.stream().map(ModelProvider::name)).toList()));
    }
    return named.getFirst();
  }

  /** Calls on a thread of its own, so that a plugin that never returns does not hold the task. */
  @Override
  public Reply complete(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    var heardAt = new AtomicLong(System.nanoTime());
    var ended = new AtomicBoolean();
    Consumer<Delta> heard =
        delta -> {
          heardAt.set(System.nanoTime());
          if (!ended.get()) {
            deltas.accept(delta);
          }
        };
    var call = new FutureTask<>(Context.current().wrap(() -> ask(prompt, heard)));
    Thread thread = Thread.ofVirtual().unstarted(call);
    thread.setContextClassLoader(model.getClass().getClassLoader());
    thread.start();
    try {
      while (true) {
        long last = heardAt.get();
        try {
          return call.get(config.timeout().toNanos() - (System.nanoTime() - last), NANOSECONDS);
        } catch (TimeoutException e) {
          if (heardAt.get() == last) {
            throw new ModelException(
                Kind.STALLED, config + " was silent for " + Durations.format(config.timeout()));
          }
        }
      }
    } catch (ExecutionException e) {
      // Nothing says that a call which failed in some other way was not billed.
      throw e.getCause() instanceof ModelException known
          ? known.withMessage(safe(known.getMessage()))
          : new ModelException(Kind.LOST, safe("failed: " + e.getCause()));
    } finally {
      ended.set(true);
      call.cancel(true);
    }
  }

  private Reply ask(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    List<Prompt.Message> messages = prompt.messages().stream().map(this::own).toList();
    Reply reply =
        model.complete(
            new Prompt(
                prompt.system(),
                prompt.tools(),
                messages,
                prompt.maxOutputTokens(),
                prompt.outputSchema()),
            deltas);
    TokenUsage used = reply.usage();
    if (used != null
        && LongStream.of(used.input(), used.output(), used.cacheRead(), used.cacheWrite())
            .anyMatch(count -> count < 0)) {
      throw new IllegalStateException("a count of tokens is negative: " + used);
    }
    var ids = new CallIds(prompt);
    List<Reply.Call> calls = new ArrayList<>();
    for (Reply.Call call : reply.calls()) {
      String id = ids.claim(JsonNodeFactory.instance.objectNode().put("id", call.id()), "id");
      calls.add(
          new Reply.Call(
              id,
              requireNonNull(call.name(), "a call has no name"),
              requireNonNull(call.arguments(), "a call has no arguments")));
    }
    return new Reply(
        requireNonNull(reply.text(), "the reply has no text"),
        calls,
        requireNonNull(reply.finish(), "the reply has no finish"),
        requireNonNull(reply.raw(), "the reply has no raw"),
        used,
        source);
  }

  /** Another model's raw message may hold reasoning that is not for this vendor. */
  private Prompt.Message own(Prompt.Message message) {
    return message instanceof Prompt.Exchange(Reply reply, List<Prompt.Result> results)
            && !source.equals(reply.source())
        ? new Prompt.Exchange(new Reply(reply.text(), reply.calls(), reply.finish(), null), results)
        : message;
  }

  /** The message reaches the journal, and any text among the options may be a secret. */
  private String safe(@Nullable String message) {
    return config
        + ": "
        + ModelEndpoint.excerpt(
            String.valueOf(message),
            config.options().values().stream().flatMap(PluginModel::texts));
  }

  private static Stream<String> texts(JsonNode value) {
    return value.isTextual()
        ? Stream.of(value.asText())
        : value.valueStream().flatMap(PluginModel::texts);
  }
}
