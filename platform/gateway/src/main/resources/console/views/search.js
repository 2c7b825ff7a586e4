// All tasks that match filters, and their failures by cause.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number, words } from "../core/format.js";
import { go, href } from "../core/routes.js";
import { ago, badge, bar, empty, heading, pager, panel, quiet, table, taskLink } from "../parts/blocks.js";
import { bulkButtons } from "../parts/bulk.js";
import { button, form, input } from "../parts/forms.js";

const PAGE_TASKS = 50;
const MOST_CAUSES = 8;
const AGES = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const FILTERS = ["text", "agent", "status", "state", "since", "until", "reason", "label", "run", "user", "key", "cause"];

export function searchView(screen) {
  const typed = Object.fromEntries(FILTERS.filter((name) => screen.query[name]).map((name) => [name, screen.query[name]]));
  const filters = { ...typed, ...Object.fromEntries(["since", "until"].filter((name) => typed[name]).map((name) => [name, timeOf(typed[name])])) };
  const to = (changes) => href("tasks", "", { ...typed, ...changes });
  const { after } = screen.query;

  const refresh = screen.every(3000, async () => {
    const [found, failures] = await Promise.all([
      get("search/tasks", { ...filters, after, limit: PAGE_TASKS }),
      get("search/failures", { ...filters, limit: MOST_CAUSES }),
    ]);
    const actions = Object.keys(filters).length > 0 && found.total > 0 && bulkButtons(filters, refresh);
    screen.draw(
      "Tasks",
      heading({ title: "Tasks", actions }),
      h(".card", filterForm(typed)),
      failures.causes > 0 && causesPanel(failures, typed.cause, to),
      panel([count(found.total, "task"), quiet("the last accepted first")], taskTable(found.tasks)),
      pager(after && to({}), found.next && to({ after: found.next })),
    );
  });
}

/** An age such as 12h, or a day in UTC, as a time. The server judges anything else. */
function timeOf(text) {
  const [, amount, unit] = /^(\d{1,5})([smhd])$/.exec(text) ?? [];
  if (unit) return new Date(Date.now() - amount * AGES[unit]).toISOString();
  return /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text;
}

function filterForm(typed) {
  const field = (name, label, placeholder) => input(name, label, { value: typed[name], placeholder });
  const choice = (name, label, symbols) => {
    const given = typed[name]?.toUpperCase();
    const options = [...new Set([...symbols.split(" "), ...(given ? [given] : [])])];
    const option = (symbol) => h("option", { value: symbol, selected: symbol === given }, words(symbol));
    return h("label.input", h("span", label), h("select", { name }, h("option", { value: "" }, "any"), options.map(option)));
  };
  const act = async (values) => {
    const { since, until } = values;
    // Asked first, so that a refusal shows beside what was typed.
    await get("search/tasks", { ...values, since: timeOf(since), until: timeOf(until), limit: 1 });
    go(href("tasks", "", values));
  };
  const rare = ["until", "reason", "label", "run", "user", "key"];
  return form(
    "filters",
    act,
    h(
      ".inline",
      field("text", "Words", "of the goal, summary or error"),
      field("agent", "Agent"),
      choice("status", "Status", "FAILED PARTIAL SUCCEEDED"),
      choice("state", "State", "LIVE QUEUED RUNNING WAITING CLOSING ENDED"),
      field("since", "Since", "12h or 2026-01-31"),
      button("Search", { class: "primary" }),
    ),
    h(
      "details.fold",
      { open: rare.some((name) => typed[name]) },
      h("summary", "More filters"),
      h(".inline", field("until", "Until", "1h or 2026-02-01"), field("reason", "Reason", "timed_out"), field("label", "Label", "name=value"), field("run", "Run"), field("user", "User"), field("key", "Key")),
    ),
  );
}

function causesPanel({ groups, causes, tasks }, chosen, to) {
  const row = ({ cause, tasks: size, pattern, example }) => [
    cause,
    h("a.cause.prose", { href: to({ cause }), title: example.problem }, pattern || "No message"),
    words(example.reason),
    bar(tasks, ["bad", size]),
    number(size),
  ];
  const sum = quiet(`${count(tasks, "task")}, with ${count(causes, "cause")}` + (causes > groups.length ? `; the ${groups.length} largest` : ""));
  return panel(["Failures by cause", sum, chosen && h("a", { href: to({ cause: null }) }, "All causes")], table(["Cause", "Reason", "Share", "Tasks#"], groups.map(row)));
}

function taskTable(tasks) {
  if (tasks.length === 0) return empty("No task matches", "Finished work is kept for as long as the setting retention says.");
  return table(
    ["Task", "Agent", "State", "Goal", "Result", "When#"],
    tasks.map((task) => [
      task.task_id,
      taskLink(task.task_id),
      task.agent,
      badge(task.status ?? task.state),
      h("span.cut", { title: task.goal }, task.goal),
      h("span.cut.quiet", { title: task.problem ?? task.summary }, task.problem ?? task.summary),
      ago(task.ended_at ?? task.accepted_at),
    ]),
  );
}
