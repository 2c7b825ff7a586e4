// Stop and resume, for all the tasks that match filters.

import { gather, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, sentence } from "../core/format.js";
import { budgetFields, budgetOf } from "./controls.js";
import { ask, button, cancel, dialog, toast } from "./forms.js";

const AT_ONCE = 1000;
const MOST_SKIPS_SHOWN = 200;

export function bulkButtons(filters, done) {
  const saysState = ["state", "status", "reason", "cause"].some((name) => filters[name]);
  const stop = () =>
    confirm("stop", saysState ? filters : { ...filters, state: "LIVE" }, done, h("p", "They and all tasks under them end now, each with a report of what it has."));
  const resume = () =>
    confirm("resume", filters, done, h("p", "Each goes on from where it stood. One that must not be resumed is skipped, with the reason."), budgetFields());
  const caught = (act) => () => act().catch((error) => toast(error.message));
  return [
    button("Stop all", { role: "operate", class: "danger", onclick: caught(stop) }),
    button("Resume all", { role: "operate", class: "primary", onclick: caught(resume) }),
  ];
}

/** Acts on exactly the tasks that it has counted, whatever has come since. */
async function confirm(action, filters, done, ...explanation) {
  const { items } = await gather("search/tasks", "tasks", Infinity, filters);
  if (items.length === 0) return toast(`there is no such task to ${action}`);
  const title = `${action === "stop" ? "Stop" : "Resume"} ${count(items.length, "task")}`;
  const act = async (values) => {
    const skipped = await send(action, inOrder(action, items), budgetOf(values));
    report(`${action === "stop" ? "Stopping" : "Resumed"} ${count(items.length - skipped.length, "task")}`, skipped);
    done();
  };
  ask(`${title}?`, button(title, { class: action === "stop" ? "danger" : "primary" }), act, explanation);
}

/** The oldest first. A child is resumed before its parent, which may try it again itself. */
function inOrder(action, tasks) {
  const rank = (task) => Number(action === "resume" && !task.parent_id);
  return tasks
    .toReversed()
    .sort((one, other) => rank(one) - rank(other))
    .map(({ task_id, incarnation, generation }) => ({ task_id, incarnation, generation }));
}

async function send(action, tasks, budget) {
  const skipped = [];
  for (let from = 0; from < tasks.length; from += AT_ONCE) {
    const { outcomes } = await post(`bulk/${action}`, { tasks: tasks.slice(from, from + AT_ONCE), ...budget });
    skipped.push(...outcomes.filter((outcome) => outcome.skipped));
  }
  return skipped;
}

function report(result, skipped) {
  if (skipped.length === 0) return toast(result);
  const reasons = skipped.slice(0, MOST_SKIPS_SHOWN).map(({ message }) => sentence(message));
  const more = skipped.length > reasons.length && h("p", `And ${count(skipped.length - reasons.length, "more task")}.`);
  dialog(`${result}, and skipped ${skipped.length}`, h("pre.code", { tabindex: 0 }, reasons.join("\n")), more, h(".buttons", cancel("Close")));
}
