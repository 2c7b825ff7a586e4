// One run: its tasks on a live timeline, and what its roots delivered.

import { get, path } from "../core/api.js";
import { h, mounted } from "../core/dom.js";
import { count, dollars, number, short, span } from "../core/format.js";
import { follow } from "../core/live.js";
import { href } from "../core/routes.js";
import { ago, badge, heading, meta, panel, quiet, stat, stateOf, tabs, taskLink } from "../parts/blocks.js";
import { budget, usageOf } from "../parts/budget.js";
import { resumeButton, stopButton } from "../parts/controls.js";
import { runBadge, runBar } from "../parts/runs.js";
import { taskCards } from "./cards.js";
import { claimList } from "./claims.js";
import { gapList, whyLine } from "./report.js";
import { RunTree } from "./run-tree.js";
import { Timeline } from "./timeline.js";

const ROOTS_SHOWN = 5;
const isTrouble = (task) => task.phase === "ENDED" && task.status !== "SUCCEEDED";
const FILTERS = [
  ["All", undefined, () => true],
  ["Unfinished", "unfinished", (task) => task.phase !== "ENDED"],
  ["Running", "running", (task) => task.phase === "RUNNING"],
  ["Partial or failed", "trouble", isTrouble],
];

export function runView(screen) {
  const { id } = screen;
  const tree = new RunTree();
  const timeline = new Timeline(tree);
  const events = [];
  let run;
  let roots = [];
  let lastPage;
  let connected = null;
  let mustReread = true;

  async function readTasks(after) {
    do {
      const page = await get(path`runs/${id}/timeline`, { after, limit: 1000 });
      page.tasks.forEach((task) => tree.put(task));
      if (after === undefined) draw();
      lastPage = after;
      after = page.next;
    } while (after != null && !screen.signal.aborted);
  }

  const refresh = screen.every(1000, async () => {
    const before = run;
    const due = events.length;
    run = await get(path`runs/${id}`, { offset: events.at(-1)?.offset });
    // Without a stream, a change in the counts is the only sign that a task has moved.
    if (mustReread || (!connected && JSON.stringify(run) !== JSON.stringify(before))) {
      mustReread = false;
      await readTasks().catch((error) => {
        mustReread = true;
        throw error;
      });
    } else if (run.tasks > tree.tasks.size) {
      await readTasks(lastPage);
    }
    events.splice(0, due).forEach((event) => tree.apply(event));
    draw();
    const chosen = [...tree.roots.filter(isTrouble), ...tree.roots.filter((root) => !isTrouble(root))].slice(0, ROOTS_SHOWN);
    if (run.live > 0 || due > 0 || run.changed_ms !== before?.changed_ms || roots.length < chosen.length) {
      roots = await Promise.all(chosen.map((root) => readRoot(root.task_id)));
      roots.forEach(({ task }) => tree.charge(task.task_id, usageOf(task)));
      draw();
    }
  });

  let begun = false;
  const onEvent = (type, data) => {
    if (type !== "snapshot") return events.push(data);
    // What happened between the first read and the stream's start is in neither.
    mustReread ||= data.missed || (!begun && (data.state?.live !== 0 || data.state.changed_ms !== run?.changed_ms));
    begun = true;
  };
  follow(screen.signal, { run: id, type: "Dispatch,Moved,Report" }, onEvent, (state) => (connected = state));
  screen.onQuery = () => run && draw();

  function draw() {
    const filter = FILTERS.find(([, name]) => name === screen.query.show) ?? FILTERS[0];
    const end = run.live > 0 ? Math.max(Date.now(), run.changed_ms) : run.changed_ms;
    const actions = [run.stopped ? resumeButton("run", id, refresh) : run.live > 0 && stopButton("run", id, refresh)];
    const shown = tree.tasks.size < run.tasks ? `${number(tree.tasks.size)} of ${count(run.tasks, "task")} read` : count(run.tasks, "task");
    screen.draw(
      `Run ${id}`,
      heading(
        { trail: [["Runs", href("runs")]], title: id, state: runBadge(run, tree.roots.length === 1 ? tree.roots[0].status : null), actions },
        meta(["Started ", ago(run.created_ms)], connected === false && "No event stream; polling instead"),
      ),
      figures(run, tree, end),
      panel(
        ["Timeline", h("span.tally.quiet", shown), tabs("Tasks shown", FILTERS.map((each) => [each[0], href("runs", id, { show: each[1] }), each === filter]))],
        mounted(timeline.element),
      ),
      roots.length > 0 &&
        panel(["Results", tree.roots.length > roots.length && quiet(`${roots.length} of ${count(tree.roots.length, "root task")}, unsuccessful ones first`)], roots.map((root) => result(root, refresh))),
    );
    timeline.show(filter[2], run.created_ms, end);
  }
}

function figures(run, tree, end) {
  const ended = run.tasks - run.live;
  return h(
    ".stats",
    stat("Tasks ended", [number(ended), quiet(` / ${number(run.tasks)}`)], runBar(run)),
    stat("Running", number(run.running), `${number(run.live - run.running)} queued or waiting`),
    stat("Succeeded", number(run.succeeded), `${number(run.partial)} partial, ${number(run.failed)} failed`),
    stat("Spend", dollars(tree.total("cost_micros")), `${short(tree.total("tokens"))} tokens${run.live > 0 ? " so far" : ""}`),
    stat(run.live > 0 ? "Elapsed" : "Took", span(end - run.created_ms, run.live > 0 ? 1000 : 1)),
  );
}

/** A root's detail. If it waits for children, `cause` is that of the descendant at the end of the wait. */
async function readRoot(id) {
  const root = await get(path`tasks/${id}`);
  let cause = root;
  while (cause.why.blocker === "CHILDREN" && cause.why.holders.length > 0) cause = await get(path`tasks/${cause.why.holders[0]}`);
  return { ...root, cause };
}

function result({ task, request, why, report, progress, cause }, refresh) {
  const sofar = report ?? progress;
  return h(
    "article.result",
    { "data-key": task.task_id },
    h(
      ".stack",
      h(".title", taskLink(task.task_id), badge(stateOf(task))),
      request.goal && h("p.prose.clamp.quiet", request.goal),
      !report && whyLine(why, cause.why),
      taskCards(cause, refresh),
      sofar?.summary && h("p.prose.clamp", sofar.summary),
      claimList(task.task_id, sofar?.facts ?? []),
      gapList(sofar?.gaps ?? []),
    ),
    budget(task),
  );
}
