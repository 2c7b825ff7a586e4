package dev.muster.system;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Agent;
import dev.muster.api.Ledger;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelProvider;
import dev.muster.api.Outcome;
import dev.muster.api.Reply;
import dev.muster.api.TaskContext;
import dev.muster.api.TokenUsage;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Java agents for tests of batches and the ledger, and the plugin jar that carries them. */
public final class RowAgents {
  private RowAgents() {}

  /** Does nothing. */
  public static final class Idle implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      return Outcome.succeeded("", JsonNodeFactory.instance.objectNode().put("ok", true));
    }
  }

  /** Waits a second, and holds its slot meanwhile. */
  public static final class Sleepy implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      JsonNode slept =
          context.step(
              "wait",
              step -> {
                Thread.sleep(1_000);
                return NullNode.getInstance();
              });
      return Outcome.succeeded("", slept);
    }
  }

  /** Writes its input's rows to the table hosts, and reports what it reads back. */
  public static final class Scribe implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      context.ledger().write("hosts", context.input().valueStream().toList(), List.of());
      return Outcome.succeeded(
          "", PlainJson.toTree(context.ledger().rows(Ledger.Selection.all("hosts"))));
    }
  }

  /** Gives each element of its input to a scribe, and believes them all. */
  public static final class Lead implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      TaskRequest.Builder scribe =
          TaskRequest.newBuilder().setTaskId("").setAgent("scribe").setGoal("");
      context
          .children()
          .spawn(
              context
                  .input()
                  .valueStream()
                  .map(rows -> scribe.setInput(rows.toString()).build())
                  .toList());
      return Outcome.succeeded(
          "All is well.", LongNode.valueOf(context.children().awaitAll().size()));
    }
  }

  /** Calls a tool as often as its row says, and takes one step. */
  public static final class Busy implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      context.step("think", step -> NullNode.getInstance());
      for (int call = 0; call < context.input().path("calls").asInt(); call++) {
        context.tools().call("list_files", JsonNodeFactory.instance.objectNode().put("depth", 1));
      }
      return Outcome.succeeded("", JsonNodeFactory.instance.objectNode().put("ok", true));
    }
  }

  /** Fails until it is sent a message, which is then its output. */
  public static final class Told implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      List<String> messages = context.messages();
      return messages.isEmpty()
          ? Outcome.failed(ErrorClass.SEMANTIC, "Nobody said where to look.")
          : Outcome.succeeded("", TextNode.valueOf(messages.getFirst()));
    }
  }

  /**
   * A model that calls its first tool, and then says what its options tell it to, or else is down.
   */
  public static final class Parrot implements ModelProvider {
    @Override
    public String name() {
      return "parrot";
    }

    @Override
    public Model create(String model, JsonNode options) {
      var used = new TokenUsage(500, 10, 0, 0);
      return (prompt, deltas) -> {
        if (!options.has("says")) {
          throw new ModelException(ModelException.Kind.UNAVAILABLE, "asleep");
        }
        if (prompt.messages().size() > 1) {
          return new Reply(options.get("says").asText(), List.of(), Reply.Finish.COMPLETE, used);
        }
        var call = new Reply.Call("", prompt.tools().getFirst().name(), "{}");
        return new Reply("", List.of(call), Reply.Finish.COMPLETE, used);
      };
    }
  }

  static void writeJar(Path file) throws IOException {
    PluginJar.write(file, RowAgents.class);
  }
}
