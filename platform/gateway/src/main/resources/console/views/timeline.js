// The task tree beside its timeline. Only the rows in sight exist, so its size does not matter.

import { h, patch } from "../core/dom.js";
import { span, words } from "../core/format.js";
import { go, href } from "../core/routes.js";
import { badge, empty, stateOf, toneOf } from "../parts/blocks.js";

const ROW_PX = 32;
const ROWS_IN_SIGHT = 15;
const SPARE_ROWS = 6;
const TICKS_MS = [10, 50, 100, 250, 500, 1e3, 2e3, 5e3, 1e4, 15e3, 3e4, 6e4, 12e4, 3e5, 6e5, 18e5, 36e5, 72e5, 216e5, 864e5];

export class Timeline {
  #tree;
  #wanted = () => true;
  #closed = new Set();
  #rows = [];
  #current;
  #start = 0;
  #end = 0;
  #axis = h(".axis");
  #sheet = h(".sheet");
  #port = h(
    ".port",
    {
      role: "tree",
      tabindex: 0,
      "aria-label": "Tasks",
      style: `--row: ${ROW_PX}px; max-height: ${ROW_PX * ROWS_IN_SIGHT}px`,
      onscroll: () => this.#paint(),
      onkeydown: (event) => this.#press(event),
    },
    this.#sheet,
  );

  element = h(".timeline", { "data-own": true }, h(".row.head", h("span", "Task"), h("span", "State"), this.#axis, h("span.took", "Took")), this.#port);

  constructor(tree) {
    this.#tree = tree;
  }

  show(wanted, start, end) {
    this.#wanted = wanted;
    this.#start = start;
    this.#end = Math.max(end, start + 1);
    this.#layOut();
  }

  #layOut() {
    this.#rows = this.#tree.rows(this.#wanted, this.#closed);
    this.#sheet.style.height = this.#rows.length ? `${this.#rows.length * ROW_PX}px` : "";
    const length = this.#end - this.#start;
    const tick = TICKS_MS.find((each) => length / each <= 6) ?? length / 4;
    this.element.style.setProperty("--tick", `${(100 * tick) / length}%`);
    const marks = Array.from({ length: Math.ceil((0.9 * length) / tick) }, (_, index) => index * tick);
    patch(this.#axis, marks.map((ms) => h("span", { style: `left: ${(100 * ms) / length}%` }, ms ? span(ms) : "0")));
    this.#paint();
  }

  #paint() {
    const first = Math.max(0, Math.floor(this.#port.scrollTop / ROW_PX) - SPARE_ROWS);
    const rows = this.#rows.slice(first, first + ROWS_IN_SIGHT + 2 * SPARE_ROWS);
    patch(this.#sheet, rows.map((task, index) => this.#row(task, first + index)), !this.#rows.length && empty("No tasks", "None matches this filter."));
    this.#port.setAttribute("aria-activedescendant", `row-${this.#place()}`);
  }

  #place() {
    return Math.max(0, this.#rows.indexOf(this.#current));
  }

  #row(task, index) {
    const state = stateOf(task);
    const open = !this.#closed.has(task.task_id);
    const end = task.phase === "ENDED" ? task.since_ms : this.#end;
    const isParent = task.children.length > 0;
    return h(
      ".row",
      {
        id: `row-${index}`,
        role: "treeitem",
        "data-key": task.task_id,
        "aria-level": task.depth + 1,
        "aria-expanded": isParent && String(open),
        "aria-selected": String(this.#current ? task === this.#current : index === 0),
        style: `top: ${index * ROW_PX}px; --depth: ${task.depth}`,
      },
      h(
        ".name",
        h("span.twist", isParent && h("button", { tabindex: -1, "aria-label": open ? "Collapse" : "Expand", onclick: () => this.#fold(task, open) })),
        h("a", { href: href("tasks", task.task_id), tabindex: -1, title: `${task.task_id}\n${task.goal}` }, h("b", task.agent), " ", h("span.id", ownName(task)), " ", h("span.quiet", subject(task, task.parent?.children ?? this.#tree.roots))),
      ),
      h("span", badge(state)),
      h(".track", this.#bars(task, state, end)),
      h("span.took", task.started_ms != null && span(end - task.started_ms)),
    );
  }

  #bars(task, state, end) {
    const percent = (ms) => (100 * Math.max(0, ms)) / (this.#end - this.#start);
    const piece = (classes, label, from, to) =>
      h("i", { class: classes, title: `${label}: ${span(to - from)}`, style: `left: ${percent(from - this.#start)}%; width: ${percent(to - from)}%` });
    if (task.started_ms == null) return piece("line", "not started", task.accepted_ms, end);
    const resting = ["WAITING", "QUEUED", "HELD"].includes(task.phase);
    return [
      piece("line", "before it started", task.accepted_ms, task.started_ms),
      piece(`work ${resting ? "busy" : toneOf(state)}`, "under way", task.started_ms, resting ? task.since_ms : end),
      resting && piece(`rest ${toneOf(state)}`, words(state), task.since_ms, end),
    ];
  }

  #fold(task, close) {
    if (close) this.#closed.add(task.task_id);
    else this.#closed.delete(task.task_id);
    this.#current = task;
    this.#layOut();
  }

  #press(event) {
    const place = this.#place();
    const task = this.#rows[place];
    if (!task || event.ctrlKey || event.metaKey || event.altKey) return;
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: ROWS_IN_SIGHT, PageUp: -ROWS_IN_SIGHT, End: Infinity, Home: -Infinity };
    const isOpen = task.children.length > 0 && !this.#closed.has(task.task_id);
    if (event.key in steps) this.#moveTo(place + steps[event.key]);
    else if (event.key === "Enter") go(href("tasks", task.task_id));
    else if (event.key === "ArrowRight") this.#fold(task, false);
    else if (event.key === "ArrowLeft" && isOpen) this.#fold(task, true);
    else if (event.key === "ArrowLeft") this.#moveTo(this.#rows.indexOf(task.parent ?? task));
    else return;
    event.preventDefault();
  }

  #moveTo(place) {
    const index = Math.min(Math.max(place, 0), this.#rows.length - 1);
    this.#current = this.#rows[index];
    const top = index * ROW_PX;
    this.#port.scrollTop = Math.min(top, Math.max(this.#port.scrollTop, top + ROW_PX - this.#port.clientHeight));
    this.#paint();
  }
}

/** Its goal, or its input where siblings share a goal, as a batch's rows do. That input is cut, so no longer JSON. */
function subject(task, siblings) {
  const other = siblings[siblings[0] === task ? 1 : 0];
  if (!task.input || other?.goal !== task.goal) return task.goal;
  return task.input.replace(/^\{|\}$/g, "").replaceAll('":', ": ").replaceAll(',"', ", ").replaceAll('"', "");
}

/** A child's id starts with its parent's, which the tree already shows. */
function ownName({ task_id, parent_id }) {
  return parent_id && task_id.startsWith(parent_id) ? task_id.slice(parent_id.length) : task_id;
}
