package dev.muster.runtime.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Ledger;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.Barrier;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.ledger.RegisterTables;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.ledger.WriteRows;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.wire.AvroBinary;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** One attempt's ledger. A write takes its id from its step, so a later attempt repeats nothing. */
public final class TaskLedger implements Ledger {
  /** How the name of each of its steps begins. */
  public static final String STEP_PREFIX = "ledger.";

  private final TaskContext context;
  private final AttemptRef ref;
  private final LedgerLink link;

  public TaskLedger(TaskContext context, AttemptRef ref, LedgerLink link) {
    this.context = context;
    this.ref = ref;
    this.link = link;
  }

  @Override
  public String name() {
    TaskRequest request = context.request();
    return Objects.requireNonNullElse(request.getLedger(), request.getTaskId());
  }

  @Override
  public void register(List<TableSpec> tables) {
    var register = new RegisterTables(tables);
    command("ledger.register", PlainJson.toTree(register), register);
  }

  @Override
  public List<TableState> tables() {
    JsonNode state = read("ledger.tables", "");
    return state.isNull() ? List.of() : PlainJson.fromReply(state, LedgerState.class).getTables();
  }

  @Override
  public LedgerReceipt write(String table, List<? extends JsonNode> rows, List<String> evidence) {
    for (String id : evidence) {
      if (!context.hasEvidence(id)) {
        throw new StepException(
            ErrorClass.BAD_ARGUMENTS, "There is no evidence " + Spelling.quote(id));
      }
    }
    var write =
        new WriteRows(
            table, JsonNodeFactory.instance.arrayNode().addAll(rows).toString(), evidence);
    return command(
        "ledger.write",
        JsonNodeFactory.instance
            .objectNode()
            .put("table", table)
            .put("rows", rows.size())
            .put("hash", Hashes.ofJson(PlainJson.mapper().createArrayNode().addAll(rows))),
        write);
  }

  @Override
  public RowPage rows(Selection selection) {
    JsonNode page = read("ledger.rows", route(selection));
    return page.isNull() ? RowPage.newBuilder().build() : PlainJson.fromReply(page, RowPage.class);
  }

  /** Adds a page of rows to a batch's list of work, and to their table. */
  public void load(LoadRows page) {
    command(
        "ledger.load", JsonNodeFactory.instance.objectNode().put("first", page.getFirst()), page);
  }

  /** The labels that make a child's report fill this row of a batch. */
  public Map<String, String> labelsOf(BatchItem row) {
    return RowLabels.of(name(), ref.getIncarnation(), row.getIndex());
  }

  /** A batch's rows past {@code after} that are not done, as of every child that has ended. */
  public ItemPage unfinished(long after, int limit) {
    String route =
        "/batches/%s?admitted=%d&after=%d&limit=%d"
            .formatted(Urls.escape(ref.getTaskId()), ref.getIncarnation(), after, limit);
    JsonNode page =
        context.record(
            "ledger.unfinished",
            TextNode.valueOf(route),
            step -> {
              // The reports of ended children went into the topic before this does. Its id is the
              // attempt's own, since an earlier attempt's receipt would vouch for nothing.
              send(step.idempotencyKey() + "/" + step.attempt(), step, new Barrier());
              return link.read(name(), route)
                  .orElseThrow(
                      () ->
                          new StepException(
                              ErrorClass.INTERNAL, "The ledger has no rows for this batch"));
            });
    return PlainJson.fromReply(page, ItemPage.class);
  }

  /** Not taken from the route catalogue: journals hold this text, and replay compares it. */
  static String route(Selection selection) {
    var route = new StringBuilder("/rows?incomplete=" + selection.incomplete());
    route.append("&table=").append(Urls.escape(Objects.requireNonNullElse(selection.table(), "")));
    route.append("&after=").append(Urls.escape(Objects.requireNonNullElse(selection.after(), "")));
    new TreeMap<>(selection.where())
        .forEach(
            (column, text) -> route.append("&where=").append(Urls.escape(column + "=" + text)));
    return route.toString();
  }

  private LedgerReceipt command(String stepName, JsonNode shown, Object action) {
    JsonNode receipt =
        context.record(
            stepName, shown, step -> PlainJson.toTree(send(step.idempotencyKey(), step, action)));
    return PlainJson.fromReply(receipt, LedgerReceipt.class);
  }

  private LedgerReceipt send(String id, Step step, Object action) throws InterruptedException {
    var author =
        new Author(
            ref.getTaskId(),
            ref.getIncarnation(),
            ref.getAttempt(),
            context.request().getAgent(),
            step.evidenceId());
    String user = context.request().getUser();
    var command =
        new LedgerCommand(
            Hashes.sha256(id), name(), author, action, user == null ? null : Hashes.sha256(user));
    if (AvroBinary.sizeOf(command) > Limits.COMMAND_BYTES) {
      throw new StepException(
          ErrorClass.BAD_ARGUMENTS,
          "One ledger write is at most %d KiB".formatted(Limits.COMMAND_BYTES >> 10));
    }
    LedgerReceipt receipt =
        link.send(command)
            .orElseThrow(
                () ->
                    new StepException(
                        ErrorClass.PERMISSION,
                        "The write has no receipt: this attempt is superseded, or the stack serves no ledger"));
    if (receipt.getRefusal() != null) {
      throw new StepException(ErrorClass.BAD_ARGUMENTS, receipt.getMessage());
    }
    return receipt;
  }

  private JsonNode read(String stepName, String route) {
    return context.record(
        stepName,
        TextNode.valueOf(route),
        step -> {
          try {
            return link.read(name(), route).orElse(NullNode.getInstance());
          } catch (InvalidInputException e) {
            throw new StepException(ErrorClass.BAD_ARGUMENTS, String.valueOf(e.getMessage()));
          }
        });
  }
}
