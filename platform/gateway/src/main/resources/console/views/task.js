// One task: why it waits, what it reported, and each step that it took.

import { find, get, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { href } from "../core/routes.js";
import { ago, badge, body, code, fields, heading, meta, panel, quiet, stateOf, table, taskLink } from "../parts/blocks.js";
import { budget } from "../parts/budget.js";
import { resumeButton, stopButton } from "../parts/controls.js";
import { ask, button, input, toast } from "../parts/forms.js";
import { taskCards } from "./cards.js";
import { claimsPanel } from "./claims.js";
import { Journal } from "./journal.js";
import { LiveReply, outputPanel } from "./output.js";
import { factId, walk } from "./provenance.js";
import { reportPanel, whyLine } from "./report.js";
import { journalPanel } from "./steps.js";

const CHILDREN_SHOWN = 10;

export function taskView(screen) {
  const { id } = screen;
  let journal;
  let walked = {};
  let ledger;
  let wantsMore = true;
  let mustScroll = true;
  let draw = () => {};
  let frame;
  const live = new LiveReply(screen.signal, id, () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  });

  const refresh = screen.every(1500, async () => {
    const detail = await get(path`tasks/${id}`);
    const { task } = detail;
    const { query } = screen;
    if (journal?.incarnation !== task.incarnation) journal = new Journal(id, task.incarnation);
    let children;
    [children, ledger] = await Promise.all([
      task.brood && get(path`tasks/${id}/children`, { limit: CHILDREN_SHOWN }),
      ledger ?? find(path`ledgers/${detail.request.ledger}`).catch(() => null),
      (wantsMore || !journal.hasMore) && journal.readOn(),
    ]);
    wantsMore = false;
    const step = Number(query.step);
    if (step) await journal.step(step);
    const facts = (detail.report ?? detail.progress)?.facts ?? [];
    const fact = facts.find((each, index) => factId(each, index) === query.fact);
    if (walked.id !== query.fact || !walked.restsOn) walked = { id: query.fact, restsOn: fact && (await walk(fact)) };

    live.watch(task.phase !== "ENDED");
    draw = () => screen.draw(
      `Task ${id}`,
      head(detail, refresh),
      task.phase !== "ENDED" && whyLine(detail.why),
      taskCards(detail, refresh),
      h(
        ".split",
        h(
          ".stack",
          detail.report ? reportPanel("Report", detail.report) : detail.progress && reportPanel("Progress", detail.progress),
          claimsPanel(id, facts, walked),
          children?.tasks.length > 0 && childrenPanel(task, children),
          outputPanel(journal, live),
          journalPanel(journal, step, readMore),
        ),
        h("aside.stack", panel("Budget", body(budget(task))), about(detail, ledger?.name)),
      ),
    );
    draw();
    if (mustScroll && query === screen.query) {
      mustScroll = false;
      document.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
    }
  });

  function readMore() {
    wantsMore = true;
    refresh();
  }

  screen.onQuery = () => {
    mustScroll = true;
    refresh();
  };
}

function head({ task, request }, refresh) {
  const id = task.task_id;
  const trail = [["Runs", href("runs")], [task.run_id, href("runs", task.run_id)]];
  const send = async ({ text }) => toast((await post(path`tasks/${id}/messages`, { text })).message);
  const compose = () => ask("Send a message", button("Send", { class: "primary" }), send, input("text", "The agent reads it at its next step.", { required: true }));
  const actions = [button("Message", { role: "operate", onclick: compose }), task.phase === "ENDED" ? resumeButton("task", id, refresh, task.status !== "SUCCEEDED") : stopButton("task", id, refresh)];
  return heading(
    { trail, title: id, state: badge(stateOf(task)), actions },
    request.goal && h("p.prose.goal", request.goal),
    meta(h("b", task.agent), ["accepted ", ago(task.accepted_ms)], task.parent_id && ["child of ", taskLink(task.parent_id)]),
  );
}

function childrenPanel(parent, { tasks, next }) {
  const row = ({ task, goal }) => [task.task_id, taskLink(task.task_id), task.agent, badge(stateOf(task)), h("span.cut.quiet", { title: goal }, goal)];
  return panel(["Children", next && h("a", { href: href("runs", parent.run_id) }, "All, on the timeline")], table(["Task", "Agent", "State", "Goal"], tasks.map(row)));
}

function about({ task, request }, ledger) {
  const json = (value) => value != null && code(value);
  return panel(
    "Request",
    h(
      ".body.narrow",
      fields([
        ["Attempt", task.attempt > 0 && number(task.attempt)],
        ["Generation", task.generation > 1 && number(task.generation)],
        ["Worker", task.worker_id],
        ["Priority", task.priority !== 0 && number(task.priority)],
        ["Deadline", task.phase !== "ENDED" && ago(task.deadline_ms)],
        ["Ledger", ledger && h("a.id", { href: href("ledgers", ledger) }, ledger)],
        ["Memory", h("a", { href: href("memory", "", { user: request.user, show: "recalls", task: task.task_id }) }, "What it recalled")],
        ["Tools", request.tools?.join(", ")],
        ["Stop when", request.stop_when],
        ["Labels", Object.entries(request.labels).map(([name, value]) => h("div", quiet(name, " "), value))],
        ["Acceptance", request.acceptance.map(code)],
        ["Input", json(request.input)],
        ["Context", json(request.context)],
        ["Output schema", json(request.output_schema)],
      ]),
    ),
  );
}
