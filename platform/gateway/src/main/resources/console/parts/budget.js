// What a task has spent, against what it may.

import { h } from "../core/dom.js";
import { dollars, number, span } from "../core/format.js";
import { bar, quiet } from "./blocks.js";

/** The task's usage, with that of its ended children where they share a budget. */
export function usageOf(task) {
  const usage = { ...task.usage };
  for (const shared of ["tokens", "cost_micros", "steps", "tool_calls"]) {
    usage[shared] += task.brood?.usage[shared] ?? 0;
  }
  return usage;
}

export function budget(task) {
  const used = usageOf(task);
  const { allowance } = task;
  const lines = [
    ["Cost", used.cost_micros, allowance.cost_micros, dollars],
    ["Tokens", used.tokens, allowance.tokens, number],
    ["Steps", used.steps, allowance.steps, number],
    ["Tool calls", used.tool_calls, allowance.tool_calls, number],
    ...Object.entries(allowance.per_tool).map(([tool, most]) => [tool, used.per_tool[tool] ?? 0, most, number]),
    ["Retries", used.retries, allowance.retries, number],
    ["Running time", used.running_ms, allowance.hard_ms, span],
  ].filter(([, amount, most]) => amount > 0 || most != null);
  return lines.length ? h(".budget", lines.map(line)) : quiet("No limits, and nothing spent yet.");
}

function line([name, amount, most, format]) {
  const tone = amount >= most ? "bad" : amount >= 0.8 * most ? "warn" : "busy";
  return h(
    ".line",
    h("span", name),
    h("span.amount", format(amount), quiet(most == null ? ", no limit" : ` of ${format(most)}`)),
    most != null && bar(most, [tone, amount]),
  );
}
