package dev.muster.system;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Meter;
import dev.muster.api.Outcome;
import dev.muster.api.TaskContext;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The work of a chaos run. It notes what it does in files, so Muster is not its own witness. */
public final class ChaosAgents {
  /** The id of a task, each time that it pays. */
  static final String PAID = "paid.log";

  /** A ledger and a row's key, each time that any task pays for that row. */
  static final String ROWS_PAID = "rows-paid.log";

  /** The id of a run, each time that one of its tasks spends {@link #TOKENS}. */
  static final String SPENT = "spent.log";

  /** A ledger and a task id, each time that a write of that task has been acknowledged. */
  static final String WRITTEN = "written.log";

  static final int TOKENS = 100;
  static final int CLERKS = 3;

  private ChaosAgents() {}

  /** Gives its input back. */
  public static final class Echo implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      return Outcome.succeeded("", context.input());
    }
  }

  /** Gives work to some clerks and, if its input is above zero, to another lead. */
  public static final class Lead implements Agent {
    @Override
    public Outcome run(TaskContext context) {
      var child = TaskRequest.newBuilder().setTaskId("").setGoal("");
      var children = new ArrayList<>(Collections.nCopies(CLERKS, child.setAgent("clerk").build()));
      int below = context.input().asInt();
      if (below > 0) {
        children.add(child.setAgent("lead").setInput(String.valueOf(below - 1)).build());
      }
      context.children().spawn(children);
      return Outcome.succeeded("", IntNode.valueOf(context.children().awaitAll().size()));
    }
  }

  /**
   * Spends and pays. It also writes to the ledger, unless it is a row and so needs only report. Of
   * every four rows, one then fails once and one twice.
   */
  public static final class Clerk implements Agent {
    @Override
    public Outcome run(TaskContext context) throws IOException {
      String id = context.request().getTaskId();
      context.metered(
          "think",
          NullNode.getInstance(),
          Meter.of(TOKENS, 0),
          step -> {
            note(context.workspace(), SPENT, context.request().getRunId());
            return NullNode.getInstance();
          });
      ToolResult payment = context.tools().call("pay", JsonNodeFactory.instance.objectNode());
      if (!payment.succeeded()) {
        return Outcome.failed(payment.error().errorClass(), payment.summary());
      }
      var row = JsonNodeFactory.instance.objectNode().put("task", id);
      if (!context.input().has("n")) {
        context.ledger().write("payments", List.of(row), List.of(payment.evidenceId()));
        note(context.workspace(), WRITTEN, context.ledger().name() + " " + id);
      }
      for (int failure = 2; failure <= context.input().path("n").asInt() % 4; failure++) {
        context.record("look for the receipt", step -> NullNode.getInstance());
        if (!context.resumed()) {
          return new Outcome.Reported(
              Report.newBuilder().setStatus(Status.FAILED).setSummary("No receipt yet.").build());
        }
      }
      return Outcome.succeeded("", row);
    }
  }

  /** Must never run twice. Like many a real service, it can confirm a payment but not deny one. */
  public static final class Pay implements Tool {
    private static final ToolResult DONE = ToolResult.of("Paid.", NullNode.getInstance());
    private static final Duration REPLY_TIME = Duration.ofMillis(100);

    @Override
    public ToolSpec spec() {
      return ToolSpec.builder("pay", "Pays.")
          .effect(Effect.EXTERNAL)
          .approval(false)
          .statusCheck(true)
          .timeout(Duration.ofSeconds(5))
          .build();
    }

    @Override
    public ToolResult call(ToolCall call) throws IOException, InterruptedException {
      note(call.workspace(), PAID, call.request().getTaskId());
      String input = call.request().getInput();
      if (input != null && input.contains("\"n\"")) {
        note(call.workspace(), ROWS_PAID, call.request().getLedger() + " " + input);
      }
      // Between the effect and its reply is where a fault does the most harm.
      Thread.sleep(REPLY_TIME);
      return DONE;
    }

    @Override
    public Optional<ToolResult> checkStatus(ToolCall call) throws IOException {
      if (Files.readAllLines(call.workspace().resolve(PAID)).contains(call.request().getTaskId())) {
        return Optional.of(DONE);
      }
      throw new IOException("The payment may be on its way.");
    }
  }

  private static void note(Path folder, String file, String line) throws IOException {
    Files.writeString(folder.resolve(file), line + "\n", CREATE, APPEND);
  }
}
