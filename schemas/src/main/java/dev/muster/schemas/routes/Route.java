package dev.muster.schemas.routes;

import static dev.muster.schemas.routes.ServiceName.GATEWAY;
import static dev.muster.schemas.routes.ServiceName.INDEX;
import static dev.muster.schemas.routes.ServiceName.JOURNAL;
import static dev.muster.schemas.routes.ServiceName.LEDGER;
import static dev.muster.schemas.routes.ServiceName.MEMORY;
import static dev.muster.schemas.routes.ServiceName.SCHEDULER;
import static dev.muster.schemas.routes.ServiceName.TRIGGERS;

import dev.muster.schemas.admission.AgentSummary;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Overview;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Repair;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.TaskDetail;
import dev.muster.schemas.admission.TaskRow;
import dev.muster.schemas.admission.TaskSpan;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.erasure.ErasureRecord;
import dev.muster.schemas.index.BulkOutcome;
import dev.muster.schemas.index.BulkRequest;
import dev.muster.schemas.index.CostGroup;
import dev.muster.schemas.index.FailureGroups;
import dev.muster.schemas.index.TaskMatches;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.ledger.ChangePage;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.IndexStatus;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryReceipt;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import dev.muster.schemas.trigger.TriggerStatus;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Every HTTP route. Servers, clients, access checks, forwarding and the OpenAPI document all read
 * it. Unless an entry says otherwise, a GET needs {@link Role#READ} and a write {@link
 * Role#OPERATE}.
 */
@SuppressWarnings("ImmutableEnumChecker") // A spec is changed only while its entry is built.
public enum Route {
  HEALTH(RouteSpec.local("GET", "/health").gives()),
  LIVENESS(RouteSpec.local("GET", "/health/live").gives()),
  METRICS(RouteSpec.local("GET", "/metrics", Role.READ)),
  CONSOLE(RouteSpec.local("GET", "/")),
  CONSOLE_FILE(RouteSpec.local("GET", "/console/{+path}")),
  // Every client fetches schemas, and one that publishes looks its own up with a POST.
  REGISTRY_GET(RouteSpec.local("GET", "/registry/{+path}", Role.values())),
  REGISTRY_POST(RouteSpec.local("POST", "/registry/{+path}", Role.SUBMIT, Role.OPERATE)),
  REGISTRY_PUT(RouteSpec.local("PUT", "/registry/{+path}", Role.OPERATE)),
  // Its signature stands in for a token. A gateway passes it on to the triggers service.
  WEBHOOK(RouteSpec.local("POST", "/hooks/{name}")),
  // These call the routes below with the caller's token, so each method needs its route's role.
  MCP(protocol("POST", "/mcp")),
  A2A(protocol("POST", "/a2a")),
  A2A_AGENT(protocol("POST", "/a2a/{agent}")),
  A2A_CARD(protocol("GET", "/.well-known/agent-card.json")),
  A2A_AGENT_CARD(protocol("GET", "/a2a/{agent}/.well-known/agent-card.json")),

  OPENAPI(GATEWAY.get("/openapi.json", "This document.").needs().gives()),
  STACK(
      GATEWAY
          .get("/stack", "Where Kafka and the registry are, and who the caller is.")
          .needs(Role.values())
          .gives(
              "namespace:string",
              "bootstrap_servers:string",
              "schema_registry_url:string",
              "principal:string",
              "roles:array")),
  SUBMIT(
      GATEWAY
          .post("/tasks", "Submit a request: 200 with its report, or 202 if it has not ended.")
          .needs(Role.SUBMIT)
          .text("wait", "How long to wait for the report, such as 30s; at most 2m.")
          .takes(new BodyType.Partial(TaskRequest.class, List.of(), List.of("agent")))
          .gives(
              new BodyType.Properties(
                  List.of("task_id:string", "run_id:string", "state:string"),
                  Map.of("report", Report.class)))),

  STOP_TASK(
      GATEWAY
          .post("/tasks/{id}/stop", "Stop a task and its descendants.")
          .sends(Stop.class, "task_id")),
  STOP_RUN(
      GATEWAY
          .post("/runs/{id}/stop", "Stop a run, and refuse its later tasks.")
          .sends(Stop.class, "run_id")),
  RESUME_TASK(
      GATEWAY
          .post("/tasks/{id}/resume", "Start an ended task's next generation.")
          .sends(Resume.class, "task_id", "budget")),
  // A budget is passed on only so that the scheduler can say why a run takes none.
  RESUME_RUN(
      GATEWAY
          .post("/runs/{id}/resume", "Reopen a run, and resume its stopped roots.")
          .sends(Resume.class, "run_id", "budget")
          .takes((BodyType) null)),
  STOP_MANY(many("/bulk/stop", "Stop tasks that a search found.", "tasks")),
  RESUME_MANY(many("/bulk/resume", "Resume tasks that a search found.", "tasks", "budget")),
  SEND(
      GATEWAY
          .post("/tasks/{id}/messages", "Send a task a message.")
          .sends(Send.class, "task_id", "text")),
  RECONCILE(
      GATEWAY
          .post("/tasks/{id}/reconcile", "Say what came of a call whose outcome is unknown.")
          .needs(Role.APPROVE)
          .sends(Reconcile.class, "task_id", "happened", "result", "call_key")),
  APPROVE(
      GATEWAY
          .post("/approvals/{id}/approve", "Let a call run.")
          .needs(Role.APPROVE)
          .sends(Answer.class, "approval_id", "note")
          .setting("approved", true)),
  DENY(
      GATEWAY
          .post("/approvals/{id}/deny", "Refuse a call.")
          .needs(Role.APPROVE)
          .sends(Answer.class, "approval_id", "note")
          .setting("approved", false)),
  SET_LIMITS(
      GATEWAY
          .put("/limits", "Replace the limits and lanes.")
          .sends(Configure.class, "limits")
          .takes(Limits.class)),

  ERASE(
      GATEWAY
          .post("/erasures", "Begin to erase a user, given by name or by its SHA-256 in hex.")
          .needs(Role.ERASE)
          .sends(Erase.class, "user_hash")
          .takes(new BodyType.Properties(List.of("user:string", "user_hash:string"), Map.of()))),
  ERASURES(
      GATEWAY
          .get("/erasures", "Erasures that are past the scheduler, the oldest first.")
          .paged()
          .lists("erasures", ErasureRecord.class)),
  ERASURE(
      GATEWAY
          .get(
              "/erasures/{userHash}", "The latest erasure of the user whose name has this SHA-256.")
          .needs(Role.READ, Role.ERASE)
          .gives(ErasureRecord.class)),
  STORE_ARTIFACT(
      GATEWAY
          .post("/artifacts", "Store up to 256 MiB under its hash.")
          .needs(Role.SUBMIT)
          .takes(new BodyType.Binary())
          .gives("ref:string", "size_bytes:integer")),
  ARTIFACT(GATEWAY.get("/artifacts/{ref}", "Read an artifact.").gives(new BodyType.Binary())),
  EVENTS(
      GATEWAY
          .get("/events", "The scheduler's decisions, after a snapshot.")
          .resumable()
          .text("run", "Only this run's.")
          .text("task", "Only this task's, in full, with the deltas of its model's replies.")
          .text("type", "Only these types, with commas between them.")
          .gives(new BodyType.EventData(List.of(Event.class, ReplyDelta.class)))),
  JOURNAL_EVENTS(
      GATEWAY
          .get("/events/journal", "One task's journal entries, after a snapshot.")
          .resumable()
          .required("task", "The task.")
          .gives(new BodyType.EventData(List.of(JournalEntry.class)))),

  OVERVIEW(
      query("/overview", "Limits, counters, workers, agents and lanes.").gives(Overview.class)),
  LIMITS(query("/limits", "The limits and lanes in force.").gives(Limits.class)),
  AGENTS(
      query("/agents", "The agents that workers offer or have offered, but for built-in ones.")
          .needs(Role.SUBMIT, Role.READ)
          .lists("agents", AgentSummary.class)),
  RUNS(
      list("/runs", "Runs, the newest first.")
          .flag("live", "Only those with unfinished tasks.")
          .lists("runs", RunState.class)),
  RUN(query("/runs/{id}", "One run.").gives(RunState.class)),
  TIMELINE(
      list("/runs/{id}/timeline", "A run's tasks in short, each after its parent.")
          .lists("tasks", TaskSpan.class)),
  HISTORY(
      SCHEDULER
          .get("/history", "The counters, every 5 s of the last hour.")
          .number("after", "The `now_ms` of the last sample already read.")
          .lists("samples", Totals.class)),
  QUESTIONS(
      list("/questions", "Tasks that wait for a person's answer.").lists("tasks", TaskRow.class)),
  UNKNOWN_OUTCOMES(
      list("/unknown-outcomes", "Calls that wait to be reconciled.").lists("calls", Call.class)),
  APPROVALS(
      list("/approvals", "Pending approvals, the first to expire first.")
          .lists("approvals", Approval.class)),
  APPROVAL(query("/approvals/{id}", "One approval.").gives(Approval.class)),
  TASKS(
      list("/tasks", "Unfinished tasks, or all the tasks of one run.")
          .text("run", "The run.")
          .flag("live", "Only those that have not ended.")
          .flag("running", "Only those that hold a slot.")
          .lists("tasks", TaskRow.class)),
  TASK(
      query("/tasks/{id}", "A task with its request, open calls, report, and why it waits.")
          .gives(TaskDetail.class)),
  REPORT(
      query("/tasks/{id}/reports/{generation}", "The report of one generation.")
          .gives(Report.class)),
  CHILDREN(list("/tasks/{id}/children", "A task's children.").lists("tasks", TaskRow.class)),
  RESULTS(
      list(
              "/tasks/{id}/results",
              "Its children's results, in the order that they came. A page ends early at 1 MB.")
          .lists("results", ChildResult.class)),
  MESSAGES(
      list("/tasks/{id}/messages", "What was sent to a task.").lists("messages", Message.class)),
  TURNS(
      list("/tasks/{id}/turns", "The turns of its conversation before it, the latest first.")
          .lists("turns", Turn.class)),

  TRIGGER_LIST(
      TRIGGERS
          .get("/triggers", "How each trigger is doing.")
          .lists("triggers", TriggerStatus.class)),
  PAUSE_TRIGGER(
      TRIGGERS
          .post("/triggers/{name}/pause", "Start no more of its tasks.")
          .gives(TriggerStatus.class)),
  RESUME_TRIGGER(
      TRIGGERS.post("/triggers/{name}/resume", "End a pause.").gives(TriggerStatus.class)),

  SEARCH_TASKS(
      search("/search/tasks", "The tasks that match every filter, the last accepted first.")
          .paged()
          .gives(TaskMatches.class)),
  SEARCH_FAILURES(
      search("/search/failures", "The matches that failed or are partial, grouped by cause.")
          .number("limit", "The most groups, from 1 to 1000; 100 by default.")
          .gives(FailureGroups.class)),
  COSTS(
      INDEX
          .get("/costs", "What model calls have cost, in groups.")
          .text("by", "`agent` (the default), `model`, `user`, `trigger`, `day` or `label.NAME`.")
          .text("since", "Only calls from this time on.")
          .text("until", "Only calls before this time.")
          .flag("daily", "Also split each group into days.")
          .lists("groups", CostGroup.class)),

  TASK_JOURNAL(
      JOURNAL
          .get("/journals/{taskId}", "A task's journal, the oldest entry first.")
          .paged()
          .consistent()
          .partitioned()
          .number("incarnation", "Which task of this id; the latest by default.")
          .text("from", "`start`, or `checkpoint` for the last checkpoint.")
          .gives(JournalPage.class)),

  LEDGERS(LEDGER.get("/ledgers", "The ledgers.").paged().lists("ledgers", LedgerState.class)),
  LEDGER_TABLES(
      LEDGER
          .get("/ledgers/{ledger}", "A ledger's tables and counts.")
          .consistent()
          .gives(LedgerState.class)),
  LEDGER_ROWS(
      LEDGER
          .get("/ledgers/{ledger}/rows", "A table's rows.")
          .paged()
          .consistent()
          .text("table", "The table, if the ledger has several.")
          .text("where", "COLUMN=VALUE; may be repeated.")
          .flag("incomplete", "Only rows that are not complete.")
          .flag("conflicts", "Only rows with a conflict.")
          .gives(RowPage.class)),
  LEDGER_CHANGES(
      LEDGER
          .get("/ledgers/{ledger}/changes", "Changes in sequence, of the ledger or of one row.")
          .paged()
          .consistent()
          .number("row", "The row.")
          .text("table", "That row's table.")
          .gives(ChangePage.class)),
  LEDGER_BATCH(
      LEDGER
          .get("/ledgers/{ledger}/batches/{taskId}", "Internal: a batch's unfinished rows.")
          .paged()
          .consistent()
          .number("admitted", "Which task of this id.")
          .gives(ItemPage.class)),
  LEDGER_RECEIPT(
      LEDGER
          .get("/ledgers/{ledger}/receipts/{id}", "Internal: what came of a write.")
          .consistent()
          .partitioned()
          .gives(LedgerReceipt.class)),
  LEDGER_RESOLVE(
      LEDGER
          .post("/ledgers/{ledger}/resolve", "Settle a conflict.")
          .takes(ResolveCell.class)
          .gives(LedgerReceipt.class)),

  MEMORY_RECORDS(
      ofUser("/memory/records", "A user's memories.").paged().lists("memories", Memory.class)),
  MEMORY_HISTORY(
      ofUser("/memory/history", "A memory's changes, the newest first.")
          .required("id", "The memory.")
          .paged()
          .lists("changes", MemoryChange.class)),
  MEMORY_REVIEW(
      ofUser("/memory/review", "Candidates that wait for a decision; with no user, everybody's.")
          .text("run", "Only those that this run's lead may confirm.")
          .paged()
          .lists("memories", Memory.class)),
  MEMORY_EVIDENCE(
      ofUser("/memory/evidence", "One piece of evidence.")
          .required("id", "The evidence.")
          .gives(Evidence.class)),
  MEMORY_TRACES(
      ofUser("/memory/traces", "How recalls chose what they gave.")
          .text("id", "Only this recall.")
          .text("task", "Only this task's.")
          .paged()
          .lists("traces", RecallTrace.class)),
  MEMORY_RECEIPT(
      ofUser("/memory/receipts", "Internal: what came of a command.")
          .required("id", "The command.")
          .consistent()
          .gives(MemoryReceipt.class)),
  MEMORY_INDEX(ofUser("/memory/index", "The state of the search index.").gives(IndexStatus.class)),
  MEMORY_RECALL(
      MEMORY
          .post("/memory/recall", "Search a user's active memories.")
          .needs(Role.READ)
          .takes(RecallRequest.class)
          .gives(Recalled.class)),
  // What is sent here is a person's word, so it takes the role that answers for people.
  MEMORY_COMMAND(
      MEMORY
          .post("/memory/commands", "Add, confirm, correct or forget, as a person.")
          .needs(Role.APPROVE)
          .idempotent()
          .takes(
              new BodyType.Partial(
                  MemoryCommand.class, List.of("user", "action"), List.of("action")))
          .gives(MemoryReceipt.class));

  public static final String API = "/api/v1";
  public static final String IDEMPOTENCY_KEY = "Idempotency-Key";
  static final Pattern VARIABLE = Pattern.compile("\\{\\+?(\\w+)}");

  final RouteSpec spec;

  Route(RouteSpec spec) {
    this.spec = spec;
  }

  public String method() {
    return spec.method;
  }

  /** The path from the server's root, as a URI template. */
  public String template() {
    return spec.path;
  }

  /** The path below {@link #API}, with each variable replaced by the next value, escaped. */
  public String path(Object... values) {
    String[] parts = VARIABLE.split(spec.path.replace(API + "/", ""), -1);
    if (parts.length != values.length + 1) {
      throw new IllegalArgumentException(spec.path + " cannot take " + List.of(values));
    }
    var path = new StringBuilder(parts[0]);
    for (int index = 0; index < values.length; index++) {
      path.append(Urls.escape(values[index])).append(parts[index + 1]);
    }
    return path.toString();
  }

  /** The service to which a gateway forwards the route; null if it is never forwarded. */
  public @Nullable ServiceName owner() {
    return spec.owner;
  }

  /** The caller needs any one of these; with none, the route is open. */
  public List<Role> roles() {
    return spec.roles;
  }

  public List<String> queryNames() {
    return spec.parameters.stream()
        .filter(parameter -> parameter.place().equals("query"))
        .map(RouteSpec.Parameter::name)
        .toList();
  }

  /** The media type of the request's body. */
  public String consumes() {
    if (this == WEBHOOK) {
      return "*/*";
    }
    return spec.request == null ? BodyType.JSON : spec.request.mediaType();
  }

  /** The media type of the reply. */
  public String produces() {
    return spec.reply.mediaType();
  }

  /** Null unless the route is an operator's command. */
  public @Nullable OperatorAction action() {
    return spec.action;
  }

  /** The operator's commands whose path names what they act on. One handler serves them all. */
  public boolean isAddressedCommand() {
    return spec.action != null && spec.path.contains("{id}");
  }

  private static RouteSpec protocol(String method, String path) {
    return RouteSpec.local(method, path, Role.SUBMIT, Role.READ);
  }

  private static RouteSpec query(String path, String summary) {
    return SCHEDULER.get(path, summary).consistent();
  }

  private static RouteSpec list(String path, String summary) {
    return SCHEDULER.get(path, summary).paged().consistent();
  }

  private static RouteSpec many(String path, String summary, String... keys) {
    return GATEWAY
        .post(path, summary)
        .sends(Repair.class, "task_id")
        .takes(new BodyType.Partial(BulkRequest.class, List.of(keys), List.of("tasks")))
        .lists("outcomes", BulkOutcome.class);
  }

  private static RouteSpec search(String path, String summary) {
    return INDEX
        .get(path, summary)
        .text(
            "agent", "The agent. Repeat this or any filter up to `cause` to allow several values.")
        .text("status", "The status of the task's report.")
        .text("reason", "Why it ended.")
        .text(
            "state",
            "`QUEUED`, `RUNNING`, `WAITING`, `CLOSING`, `ENDED`, or `LIVE` for the first four.")
        .text("run", "The run.")
        .text("user", "The user of the task's root.")
        .text("key", "The request's key.")
        .text("cause", "A group of failures.")
        .text("label", "NAME=VALUE; may be repeated, and all must match.")
        .text("text", "Words that all occur in the goal, summary or error.")
        .text("since", "Ended at or after this time; for an unfinished task, accepted.")
        .text("until", "The same, before this time.");
  }

  private static RouteSpec ofUser(String path, String summary) {
    return MEMORY.get(path, summary).text("user", "Whose memory.");
  }
}
