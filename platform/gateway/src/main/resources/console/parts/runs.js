// Runs in a table, and a run's counts as a bar.

import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { href } from "../core/routes.js";
import { ago, badge, bar, empty, table } from "./blocks.js";

/** Counts alone give no verdict, since a root may succeed although a child failed. Its roots do. */
export function runBadge(run, verdict) {
  if (run.stopped) return badge("STOPPED");
  if (run.live > 0) return badge(run.running > 0 ? "RUNNING" : "WAITING");
  const shared = ["succeeded", "partial", "failed"].find((status) => run[status] === run.tasks);
  return badge(verdict ?? shared?.toUpperCase() ?? "ENDED");
}

export function runBar(run) {
  return bar(run.tasks, ["good", run.succeeded], ["warn", run.partial], ["bad", run.failed], ["busy", run.running]);
}

export function runTable(runs) {
  if (runs.length === 0) {
    return empty("No runs", "Start one with ", h("code", "muster submit task.yaml"), ", or publish a request to Kafka.");
  }
  const unlessZero = (amount) => (amount ? number(amount) : "");
  return table(
    ["Run", "State", "Progress", "Tasks#", "Unfinished#", "Partial#", "Failed#", "Started#"],
    runs.map((run) => [
      run.run_id,
      h("a.id", { href: href("runs", run.run_id) }, run.run_id),
      runBadge(run),
      runBar(run),
      number(run.tasks),
      unlessZero(run.live),
      unlessZero(run.partial),
      unlessZero(run.failed),
      ago(run.created_ms),
    ]),
  );
}
