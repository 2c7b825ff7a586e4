package dev.muster.gateway.openapi;

import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Overview;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskDetail;
import dev.muster.schemas.admission.TaskRow;
import dev.muster.schemas.admission.TaskSpan;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Report;

/** The scheduler's queries. */
final class SchedulerPaths {
  private SchedulerPaths() {}

  static void describe(Paths paths, Shapes shapes) {
    paths
        .get("/overview", "Limits, counters, workers, agents and lanes.")
        .consistent()
        .gives(shapes.of(Overview.class));
    paths
        .get("/limits", "The limits and lanes in force.")
        .consistent()
        .gives(shapes.of(Limits.class));
    list(paths, "/runs", "Runs, the newest first.")
        .flag("live", "Only those with unfinished tasks.")
        .gives(shapes.page("runs", RunState.class));
    paths.get("/runs/{id}", "One run.").consistent().gives(shapes.of(RunState.class));
    list(paths, "/runs/{id}/timeline", "A run's tasks in short, each after its parent.")
        .gives(shapes.page("tasks", TaskSpan.class));
    paths
        .get("/history", "The counters, every 5 s of the last hour.")
        .number("after", "The `now_ms` of the last sample already read.")
        .gives(shapes.page("samples", Totals.class));
    list(paths, "/questions", "Tasks that wait for a person's answer.")
        .gives(shapes.page("tasks", TaskRow.class));
    list(paths, "/unknown-outcomes", "Calls that wait to be reconciled.")
        .gives(shapes.page("calls", Call.class));
    list(paths, "/approvals", "Pending approvals, the first to expire first.")
        .gives(shapes.page("approvals", Approval.class));
    paths.get("/approvals/{id}", "One approval.").consistent().gives(shapes.of(Approval.class));
    tasks(paths, shapes);
  }

  private static void tasks(Paths paths, Shapes shapes) {
    list(paths, "/tasks", "Unfinished tasks, or all the tasks of one run.")
        .text("run", "The run.")
        .flag("live", "Only those that have not ended.")
        .flag("running", "Only those that hold a slot.")
        .gives(shapes.page("tasks", TaskRow.class));
    paths
        .get("/tasks/{id}", "A task with its request, open calls, report, and why it waits.")
        .consistent()
        .gives(shapes.of(TaskDetail.class));
    paths
        .get("/tasks/{id}/reports/{generation}", "The report of one generation.")
        .consistent()
        .gives(shapes.of(Report.class));
    list(paths, "/tasks/{id}/children", "A task's children.")
        .gives(shapes.page("tasks", TaskRow.class));
    list(paths, "/tasks/{id}/results", "Its children's results, in the order that they came.")
        .gives(shapes.page("results", ChildResult.class));
    list(paths, "/tasks/{id}/messages", "What was sent to a task.")
        .gives(shapes.page("messages", Message.class));
  }

  private static Operation list(Paths paths, String path, String summary) {
    return paths.get(path, summary).paged().consistent();
  }
}
