// Stop and resume, for a run or a task.

import { path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { ask, button, input, toast } from "./forms.js";

async function command(route, body, done) {
  const receipt = await post(route, body);
  toast(receipt.message);
  done();
}

/** `kind` is "run" or "task". */
export function stopButton(kind, id, done) {
  const confirm = () =>
    ask(
      `Stop this ${kind}?`,
      button(`Stop ${kind}`, { class: "danger" }),
      () => command(path`${kind}s/${id}/stop`, {}, done),
      h("p", h("code", id), " and all tasks under it end now, each with a report of what it has. You can resume it later."),
    );
  return button("Stop", { role: "operate", class: "danger", onclick: confirm });
}

export function resumeButton(kind, id, done, isAdvised = true) {
  const confirm = () =>
    ask(
      `Resume this ${kind}?`,
      button(`Resume ${kind}`, { class: "primary" }),
      (values) => command(path`${kind}s/${id}/resume`, budgetOf(values), done),
      h("p", h("code", id), " goes on from where it stood. What it has spent still counts."),
      kind === "task" && budgetFields(),
    );
  return button("Resume", { role: "operate", class: isAdvised && "primary", onclick: confirm });
}

export function budgetFields() {
  const amount = { type: "number", min: 0, placeholder: "as before" };
  return [
    h("p", "To raise a budget, give its new total."),
    h(
      ".pairs",
      input("tokens", "Tokens", amount),
      input("cost_usd", "Cost in US dollars", { ...amount, step: "any" }),
      input("steps", "Steps", amount),
      input("tool_calls", "Tool calls", amount),
      input("retries", "Retries", amount),
      input("hard_timeout", "Running time, such as 10m", { placeholder: "as before" }),
    ),
  ];
}

export function budgetOf(values) {
  const given = Object.entries(values)
    .filter(([, text]) => text !== "")
    .map(([name, text]) => [name, name === "hard_timeout" ? text : Number(text)]);
  return given.length ? { budget: Object.fromEntries(given) } : {};
}
