// One user's memory: search it, browse it, and see how each recall came to its answer.

import { find, gather, get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { go, href } from "../core/routes.js";
import { ago, badge, body, empty, heading, meta, notice, pager, panel, quiet, table, tabs, taskLink } from "../parts/blocks.js";
import { button, form, input } from "../parts/forms.js";
import { memoryFlags, scopeOf } from "./memory-parts.js";

const PAGE = 50;

export function memoryView(screen) {
  const { query } = screen;
  const user = query.user || "default";
  const to = (changes) => href("memory", "", { user, ...changes });
  const texts = new Map();
  let recalled;

  screen.every(5000, async () => {
    // A search is a recall and leaves a trace, so it is made once however often the view is drawn.
    if (query.q) recalled ??= await post("memory/recall", { user, query: query.q, top: 20 });
    const trace = recalled?.trace_id ?? query.trace;
    const content = trace ? [recalled && hits(recalled, user), await tracePanel(user, trace, texts)] : await (query.show === "recalls" ? recalls : records)(user, query, to);
    screen.draw(
      "Memory",
      heading({ title: "Memory" }),
      form(
        "search",
        (values) => go(href("memory", "", values)),
        h(".inline.search", input("q", "Search, as an agent would recall", { type: "search", value: query.q }), input("user", "User", { value: user }), button("Search", { class: "primary" })),
      ),
      tabs("Memory", [
        ["Memories", to(), !query.trace && query.show !== "recalls"],
        ["Recalls", to({ show: "recalls" }), !query.q && (query.show === "recalls" || Boolean(trace))],
      ]),
      content,
    );
  });
}

function item(user, memory, ...about) {
  return h(
    "a.memory",
    { href: href("memory", memory.id, { user }), "data-key": memory.id },
    h(".title", h("span.prose", memory.text || quiet("Forgotten")), memory.state && memory.state !== "ACTIVE" && badge(memory.state), memoryFlags(memory)),
    meta(h("span.id", memory.id), `version ${memory.version}`, ...about),
  );
}

function hits({ hits, note }, user) {
  return panel("Recalled", note && body(notice("warn", note)), hits.length ? hits.map((hit) => item(user, hit)) : empty("Nothing was recalled", "Only this user's active memories are searched."));
}

async function records(user, { after }, to) {
  const { items, next } = await gather("memory/records", "memories", PAGE, { user, after });
  const list = items.map((memory) => item(user, memory, words(memory.kind), scopeOf(memory), ago(memory.changed_at)));
  return [
    h(".panel", items.length ? list : empty("No memories", `Nothing is kept for ${user}. Add something with `, h("code", "muster memory add"), ".")),
    pager(after && to(), next && to({ after: next })),
  ];
}

async function recalls(user, { after, task, show }, to) {
  const { items, next } = await gather("memory/traces", "traces", PAGE, { user, task, after });
  const row = (trace) => [
    trace.id,
    h("a.cut", { href: to({ trace: trace.id }) }, trace.query),
    trace.task_id ? taskLink(trace.task_id) : quiet("a person"),
    trace.candidates.filter((candidate) => candidate.fate === "INJECTED").length,
    ago(trace.at),
  ];
  return [
    h(".panel", items.length ? table(["Query", "Asked by", "Injected#", "When#"], items.map(row)) : empty("No recalls", task ? `${task} has recalled nothing.` : "Each search by a task or a person leaves its trace here.")),
    pager(after && to({ show, task }), next && to({ show, task, after: next })),
  ];
}

/** What a candidate said when it was recalled; nothing if it has been forgotten since. */
async function textOf(user, { id, version }, known) {
  if (!known.has(id)) {
    const changes = (await find("memory/history", { user, id }))?.changes ?? [];
    known.set(id, changes.find(({ memory }) => memory.id === id && memory.version === version)?.memory.text);
  }
  return known.get(id);
}

async function tracePanel(user, id, known) {
  const [trace] = (await get("memory/traces", { user, id })).traces;
  const texts = await Promise.all(trace.candidates.map((candidate) => textOf(user, candidate, known)));
  const rank = (place) => place ?? quiet("–");
  const row = (candidate, index) => [
    candidate.id,
    h("a.cut.wide", { href: href("memory", candidate.id, { user }), title: candidate.id }, texts[index] || candidate.id),
    [badge(candidate.fate), trace.adopted.includes(candidate.id) && badge("DONE", "used"), trace.corrected.includes(candidate.id) && badge("FAILED", "found wrong")],
    candidate.version,
    rank(candidate.lexical_rank),
    rank(candidate.semantic_rank),
    Number(candidate.score.rawJSON ?? candidate.score).toFixed(4),
  ];
  return panel(
    "Trace of the recall",
    body(h("p.prose.summary", trace.query), meta(trace.task_id && taskLink(trace.task_id), ago(trace.at), trace.model || "by words only", trace.note)),
    trace.candidates.length > 0 && table(["Candidate", "Fate", "Version#", "Rank by words#", "Rank by meaning#", "Score#"], trace.candidates.map(row)),
  );
}
