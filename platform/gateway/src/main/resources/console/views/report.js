// A task's report, or its progress so far.

import { h } from "../core/dom.js";
import { sentence, words } from "../core/format.js";
import { body, code, fields, folded, notice, panel, quiet, taskLink } from "../parts/blocks.js";
import { artifact } from "../parts/payload.js";

/** Why a task does not run. `cause` is the same for a descendant that it waits for. */
export function whyLine({ task_id, blocker, message, holders }, cause) {
  const tone = { NONE: "busy", NO_WORKER: "warn", UNKNOWN_OUTCOME: "warn" }[blocker] ?? "wait";
  const below = cause && cause.task_id !== task_id ? h("div", taskLink(cause.task_id), `: ${cause.message}.`) : holders.length > 0 && h(".links", holders.map(taskLink));
  return notice(`${tone} why`, sentence(message), below);
}

export function gapList(gaps) {
  const items = gaps.map((gap) => h(".gap.prose", h("b", gap.what), h(".quiet", gap.why)));
  return gaps.length > 0 && h(".list", h("h3", `Gaps (${gaps.length})`), folded(items, 5, "gap"));
}

/** Shows a report or saved progress, which share their main fields. */
export function reportPanel(title, report) {
  const list = (items) => items?.map((item) => h("p.prose", item));
  return panel(
    [title, report.reason && quiet(words(report.reason))],
    body(
      report.synthesized && notice("warn", report.attempt === 0 ? "This task never started." : "The agent gave no report. This one was made from its saved progress."),
      report.summary && h("p.prose.summary", report.summary),
      report.total > 0 && quiet(`${report.done ?? 0} of ${report.total} done`),
      report.error && notice("bad", h("b", words(report.error.kind), ": "), h("span.prose", report.error.message)),
      gapList(report.gaps),
      fields([
        ["Output", report.output != null && report.output !== report.summary && code(report.output)],
        ["Hypotheses", list(report.hypotheses)],
        ["Unknowns", list(report.unknowns)],
        ["Artifacts", report.artifacts.map((each) => artifact(each.ref, each.name))],
        ["Next", report.next],
      ]),
    ),
  );
}
