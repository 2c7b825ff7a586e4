// The pieces that all views are made of.

import { h } from "../core/dom.js";
import { count, fromNow, words } from "../core/format.js";
import { plain } from "../core/json.js";
import { evidenceHref, href } from "../core/routes.js";

const TONES = {
  good: "SUCCEEDED VERIFIED DONE ACTIVE COMPLETE INJECTED APPROVED RESOLVED",
  warn: "PARTIAL STOPPED CONFLICT CANDIDATE DRAINING PAUSED OUTCOME_UNKNOWN",
  bad: "FAILED CONTRADICTED REFUSED REJECTED DENIED",
  busy: "RUNNING CLOSING",
  wait: "WAITING AWAITING_APPROVAL AWAITING_LANE",
};
const TONE = new Map(Object.entries(TONES).flatMap(([tone, states]) => states.split(" ").map((state) => [state, tone])));

export const toneOf = (state) => TONE.get(state) ?? "idle";
export const badge = (state, text = words(state)) => h("span.badge", { class: toneOf(state) }, text);

/** A task's phase while it lives, and then what its report was worth. */
export const stateOf = (task) => (task.phase === "ENDED" ? task.status : task.phase);

export const taskLink = (id) => h("a.id", { href: href("tasks", id) }, id);
export const evidenceLink = (id) => h("a.chip", { href: evidenceHref(id), title: "Open this evidence" }, id);
export const ago = (time) => h("time", { title: new Date(time).toLocaleString() }, fromNow(time));
export const quiet = (...children) => h("span.quiet", ...children);
export const notice = (tone, ...children) => h(".notice", { class: tone }, ...children);
export const empty = (title, ...children) => h(".empty", h("strong", title), h("p", ...children));

/** Items with a dot between them. */
export const meta = (...items) => h(".meta", items.filter(Boolean).map((item) => h("span", item)));

export function heading({ trail = [], title, state, actions }, ...below) {
  return h(
    "header.heading",
    h(
      "div",
      trail.length > 0 && h("nav.trail", { "aria-label": "Path" }, trail.map(([text, to]) => h("a", { href: to }, text))),
      h(".title", h("h1", title), state),
      below,
    ),
    h(".actions", actions),
  );
}

/** A titled box. `title` is a string, or [title, what stands opposite it]. */
export function panel(title, ...children) {
  const [name, ...aside] = [title].flat();
  return h("section.panel", { "data-key": name }, h("header", h("h2", name), h(".aside", aside)), children);
}

export const body = (...children) => h(".body", ...children);

export function stat(label, value, detail) {
  return h(".stat", h(".label", label), h(".figure", value), h(".quiet", detail));
}

/** Columns are names; one that ends in "#" holds numbers. A row is [key, ...cells]. */
export function table(columns, rows) {
  const align = (index) => ({ class: columns[index].endsWith("#") && "number" });
  return h(
    ".scroll",
    h(
      "table",
      h("thead", h("tr", columns.map((name, index) => h("th", align(index), name.replace(/#$/, ""))))),
      h("tbody", rows.map(([key, ...cells]) => h("tr", { "data-key": key }, cells.map((cell, index) => h("td", align(index), cell))))),
    ),
  );
}

/** Pairs of name and value; those without a value are left out. */
export function fields(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== "" && value !== false && value.length !== 0);
  return h("dl.fields", given.map(([name, value]) => [h("dt", name), h("dd", value)]));
}

export function code(value) {
  return h("pre.code", { tabindex: 0 }, plain(value, 2));
}

/** A bar of parts, each [tone, amount], out of `total`. */
export function bar(total, ...parts) {
  const width = (amount) => `width: ${Math.min(100, (100 * amount) / (total || 1))}%`;
  return h(".bar", parts.map(([tone, amount]) => amount > 0 && h("i", { class: tone, style: width(amount) })));
}

/** Links of which one is current. Each is [text, address, whether it is current]. */
export function tabs(label, links) {
  return h("nav.tabs", { "aria-label": label }, links.map(([text, to, current]) => h("a", { href: to, "aria-current": current && "true" }, text)));
}

/** The first items of a list, and the others behind a fold. */
export function folded(items, most, noun) {
  const rest = items.slice(most);
  return [items.slice(0, most), rest.length > 0 && h("details.fold", h("summary", count(rest.length, `more ${noun}`)), rest)];
}

export function pager(first, next) {
  const link = (text, to) => to && h("a.button", { href: to }, text);
  return (first || next) && h(".pager", link("First page", first), link("Next page", next));
}
