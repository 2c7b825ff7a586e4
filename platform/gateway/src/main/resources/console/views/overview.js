// The installation at a glance.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dollars, number, short, span } from "../core/format.js";
import { href } from "../core/routes.js";
import { badge, bar, empty, heading, notice, panel, quiet, stat, table, tabs } from "../parts/blocks.js";
import { chart, rises } from "../parts/chart.js";
import { runTable } from "../parts/runs.js";
import { activityPanel, readActivity } from "./activity.js";

const WINDOWS = [5, 15, 60];
const BLOCKERS = {
  SLOTS: "every slot is taken",
  AGENT_LIMIT: "its own limit",
  NO_WORKER: "no worker offers it",
  WORKERS_FULL: "its workers are full",
};

export function overviewView(screen) {
  let samples = [];
  screen.onQuery = screen.every(2000, async () => {
    const [overview, { runs }, history, activity] = await Promise.all([
      get("overview"),
      get("runs", { limit: 6 }),
      get("history", { after: samples.at(-1)?.now_ms }),
      readActivity(),
    ]);
    samples = [...samples, ...history.samples].slice(-1000);
    // An idle scheduler's time may be half a minute old, and a sample's is the clock's.
    overview.totals.now_ms = Math.max(overview.totals.now_ms, samples.at(-1)?.now_ms ?? 0);
    const minutes = WINDOWS.find((each) => String(each) === screen.query.minutes) ?? WINDOWS[0];
    screen.draw(
      "Overview",
      heading({ title: "Overview" }),
      overview.workers.length === 0 &&
        notice("warn", "No worker has joined, so no task can start. Start one with ", h("code", "muster worker --config muster.yaml"), "."),
      unserved(overview),
      overview.outages.map((outage) => outageNotice(outage, overview.totals.now_ms)),
      figures(overview),
      charts(samples, minutes),
      activityPanel(activity, overview.totals.live),
      panel(["Latest runs", h("a", { href: href("runs") }, "All runs")], runTable(runs)),
      h(".columns", agents(overview), h(".stack", workers(overview), lanes(overview))),
    );
  });
}

function unserved({ agents, workers }) {
  const names = agents.filter(({ state, blocker }) => state.queued > 0 && blocker === "NO_WORKER").map(({ state }) => state.name);
  return workers.length > 0 && names.length > 0 && notice("warn", "Tasks are queued for what no worker offers: ", h("b", names.slice(0, 10).join(", ")), ".");
}

function figures({ totals, limits }) {
  return h(
    ".stats",
    stat("Slots in use", [number(totals.running), quiet(` / ${number(limits.slots)}`)], bar(limits.slots, ["busy", totals.running])),
    stat("Queued", number(totals.queued), "need a slot"),
    stat("Waiting", number(totals.live - totals.running - totals.queued), "on a task, person or lane"),
    stat("Reports", number(totals.reports), "in all"),
    stat("Spend", dollars(totals.cost_micros), `${short(totals.tokens)} tokens in all`),
  );
}

function charts(samples, minutes) {
  const of = (field) => rises(samples, field, minutes * 60_000);
  const choices = WINDOWS.map((each) => [`${each} min`, href("", "", { minutes: each }), each === minutes]);
  return panel(
    ["Throughput and spend", tabs("Time shown", choices)],
    h(".charts", chart("Tasks ended", of("reports"), number), chart("Tokens", of("tokens"), short), chart("Cost", of("cost_micros"), dollars)),
  );
}

function agents({ agents, limits }) {
  const row = ({ state, blocker }) => {
    const most = limits.per_agent[state.name] ?? limits.per_agent.default;
    const cause = state.queued > 0 && (BLOCKERS[blocker] ?? "its run's limit, or its turn");
    return [state.name, state.name, [number(state.running), most != null && quiet(` / ${most}`)], number(state.queued), cause && badge("PAUSED", cause)];
  };
  const load = ({ state }) => state.running + state.queued;
  const busiest = agents.toSorted((one, other) => load(other) - load(one));
  return panel(
    ["Agents", agents.length > 1 && quiet(`${number(agents.length)}, the busiest first`)],
    agents.length ? h(".capped", table(["Agent", "Running#", "Queued#", "Held up by"], busiest.map(row))) : empty("No agents", "Workers bring them when they join."),
  );
}

function workers({ workers }) {
  const row = ({ state, offer }) => [
    state.worker_id,
    [h("span.id", state.worker_id), " ", state.draining && badge("DRAINING")],
    h("span", { title: offer.agents.map((agent) => agent.name).join(", ") }, count(offer.agents.length, "agent")),
    [number(state.running), quiet(` / ${number(state.capacity)}`)],
  ];
  return panel("Workers", workers.length ? table(["Worker", "Offers", "Running#"], workers.map(row)) : empty("No workers", "None has joined."));
}

function outageNotice({ name, cause, since_ms, next_probe_ms, probe, probe_open }, now) {
  const next = probe ? "A probe is under way" : probe_open ? "The next call probes it" : `The next probe is in ${span(Math.max(0, next_probe_ms - now))}`;
  return notice("warn", "Model ", h("code", name), ` has been down for ${span(now - since_ms)}: ${cause}. ${next}.`);
}

function lanes({ lanes, limits, totals }) {
  const rate = (limit, noun) => limit && `${short(limit.count)} ${noun} in ${span(limit.per_ms)}`;
  const row = ([name, limit]) => {
    const lane = lanes.find((each) => each.name === name) ?? { in_use: 0, waiting: 0, paused_until_ms: 0 };
    const pause = lane.paused_until_ms - totals.now_ms;
    const cap = limit.cost_micros;
    const spent = cap && `${dollars(lane.spending?.spent_micros ?? 0)} of ${dollars(cap.count)} in ${span(cap.per_ms)}`;
    return [
      name,
      [name, " ", pause > 0 && badge("PAUSED", `paused for ${span(pause)}`)],
      [rate(limit.rate, "calls"), rate(limit.tokens, "tokens"), spent].filter(Boolean).join(", "),
      [number(lane.in_use), limit.concurrency != null && quiet(` / ${limit.concurrency}`)],
      number(lane.waiting),
    ];
  };
  const rows = Object.entries(limits.lanes).map(row);
  return panel("Lanes", rows.length ? table(["Lane", "Rate", "In use#", "Waiting#"], rows) : empty("No lanes", "A lane limits the calls to one outside source."));
}
