// What is under way now, and what holds the rest up.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { number, span } from "../core/format.js";
import { badge, panel, quiet, stateOf, table, taskLink } from "../parts/blocks.js";

const MOST_TASKS = 8;

/** Some running tasks and some that do not run, so that a full house hides nothing that is stuck. */
export async function readActivity() {
  const [running, live] = await Promise.all([get("tasks", { running: true, limit: MOST_TASKS }), get("tasks", { live: true, limit: 5 * MOST_TASKS })]);
  const shown = new Set(running.tasks.map(({ task }) => task.task_id));
  const isParent = ({ why }) => why.blocker === "CHILDREN";
  const resting = live.tasks.filter(({ task }) => task.phase !== "RUNNING" && !shown.has(task.task_id)).sort((one, other) => isParent(one) - isParent(other));
  const first = running.tasks.slice(0, Math.max(MOST_TASKS / 2, MOST_TASKS - resting.length));
  return [...first, ...resting].slice(0, MOST_TASKS);
}

export function activityPanel(rows, unfinished) {
  const row = ({ task, goal, why }) => {
    const text = task.phase === "RUNNING" ? goal : why.message;
    return [task.task_id, taskLink(task.task_id), task.agent, badge(stateOf(task)), h("span.cut.wide", { title: text }, text), span(Date.now() - task.since_ms, 1000)];
  };
  return (
    rows.length > 0 &&
    panel(
      ["Unfinished tasks", unfinished > rows.length && quiet(`${rows.length} of ${number(unfinished)}`)],
      table(["Task", "Agent", "State", "What it does, or why not", "For#"], rows.map(row)),
    )
  );
}
