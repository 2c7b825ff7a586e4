package dev.muster.gateway.openapi;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.Role;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import io.micronaut.http.MediaType;

/** The gateway's own routes. */
final class GatewayPaths {
  private GatewayPaths() {}

  static void describe(Paths paths, Shapes shapes) {
    paths.get("/openapi.json", "This document.").needs().gives(Shapes.typed("object"));
    paths
        .get("/stack", "Where Kafka and the registry are, and who the caller is.")
        .needs(Role.values())
        .gives(
            Shapes.object(
                "namespace:string",
                "bootstrap_servers:string",
                "schema_registry_url:string",
                "principal:string",
                "roles:array"));
    submission(paths, shapes);
    commands(paths, shapes);
    ObjectNode bytes = Shapes.typed("string").put("format", "binary");
    paths
        .post("/artifacts", "Store up to 256 MiB under its hash.")
        .needs(Role.SUBMIT)
        .takes(MediaType.APPLICATION_OCTET_STREAM, bytes)
        .gives(Shapes.object("ref:string", "size_bytes:integer"));
    paths
        .get("/artifacts/{ref}", "Read an artifact.")
        .gives(MediaType.APPLICATION_OCTET_STREAM, bytes);
    ObjectNode decisionOrDelta = JsonNodeFactory.instance.objectNode();
    decisionOrDelta.putArray("anyOf").add(shapes.of(Event.class)).add(shapes.of(ReplyDelta.class));
    resumable(paths.get("/events", "The scheduler's decisions, after a snapshot."))
        .text("run", "Only this run's.")
        .text("task", "Only this task's, in full, with the deltas of its model's replies.")
        .text("type", "Only these types, with commas between them.")
        .gives(MediaType.TEXT_EVENT_STREAM, events(decisionOrDelta));
    resumable(paths.get("/events/journal", "One task's journal entries, after a snapshot."))
        .required("task", "The task.")
        .gives(MediaType.TEXT_EVENT_STREAM, events(shapes.of(JournalEntry.class)));
  }

  private static void submission(Paths paths, Shapes shapes) {
    ObjectNode request = shapes.without(TaskRequest.class);
    request.putArray("required").add("agent");
    ObjectNode reply = Shapes.object("task_id:string", "run_id:string", "state:string");
    reply
        .withObjectProperty("properties")
        .putObject("report")
        .putArray("anyOf")
        .add(shapes.of(Report.class))
        .add(Shapes.typed("null"));
    paths
        .post("/tasks", "Submit a request: 200 with its report, or 202 if it has not ended.")
        .needs(Role.SUBMIT)
        .text("wait", "How long to wait for the report, such as 30s; at most 2m.")
        .takes(request)
        .gives(reply);
  }

  private static void commands(Paths paths, Shapes shapes) {
    ObjectNode budget = shapes.without(Resume.class, "task_id", "run_id");
    ObjectNode note = shapes.without(Answer.class, "approval_id", "approved");
    command(paths.post("/tasks/{id}/stop", "Stop a task and its descendants."));
    command(paths.post("/runs/{id}/stop", "Stop a run, and refuse its later tasks."));
    command(paths.post("/tasks/{id}/resume", "Start an ended task's next generation."))
        .takes(budget);
    command(paths.post("/runs/{id}/resume", "Reopen a run, and resume its stopped roots."));
    command(paths.post("/tasks/{id}/messages", "Send a task a message."))
        .takes(shapes.without(Send.class, "task_id", "tracked"));
    command(
            paths.post(
                "/tasks/{id}/reconcile", "Say what came of a call whose outcome is unknown."))
        .needs(Role.APPROVE)
        .takes(shapes.without(Reconcile.class, "task_id"));
    command(paths.post("/approvals/{id}/approve", "Let a call run."))
        .needs(Role.APPROVE)
        .takes(note);
    command(paths.post("/approvals/{id}/deny", "Refuse a call.")).needs(Role.APPROVE).takes(note);
    command(paths.put("/limits", "Replace the limits and lanes.")).takes(shapes.of(Limits.class));
  }

  private static Operation command(Operation operation) {
    return operation
        .idempotent()
        .gives(Shapes.object("command_id:string", "offset:integer", "message:string"));
  }

  private static Operation resumable(Operation operation) {
    return operation
        .header("Last-Event-ID", "Begin after the event with this id.")
        .number("after", "The same, for a client that cannot set a header.");
  }

  private static ObjectNode events(ObjectNode data) {
    return Shapes.typed("string").set("x-event-data", data);
  }
}
