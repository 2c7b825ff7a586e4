// A report's claims. The chosen one shows everything that it rests on.

import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { evidenceHref, href } from "../core/routes.js";
import { badge, code, evidenceLink, fields, folded, notice, panel, quiet } from "../parts/blocks.js";
import { factId } from "./provenance.js";
import { stepFields } from "./steps.js";

/** `walked` is the chosen fact's id and, once it is read, what that fact rests on. */
export function claimsPanel(taskId, facts, walked) {
  const item = (fact, index) => {
    const id = factId(fact, index);
    const isChosen = id === walked.id;
    return h(
      ".claim",
      { "data-key": id, class: isChosen && "chosen" },
      h(
        "a.statement",
        { href: href("tasks", taskId, { fact: !isChosen && id }), "aria-expanded": String(isChosen) },
        badge(fact.verdict),
        h("span.prose", fact.claim),
        fact.opposes.length > 0 && badge("CONFLICT", "opposed"),
        quiet(fact.evidence.length ? count(fact.sources.length || fact.evidence.length, "source") : "no evidence"),
      ),
      isChosen && h(".body", about(fact, taskId), walked.restsOn ? chain(walked.restsOn) : quiet("Following the evidence…")),
    );
  };
  return facts.length > 0 && panel(["Claims", quiet("Choose one to see where it came from")], facts.map(item));
}

/** The same claims in short, each a link to where it came from. */
export function claimList(taskId, facts) {
  const item = (fact, index) =>
    h(".lead.prose", h("a", { href: href("tasks", taskId, { fact: factId(fact, index) }), title: "See where this came from" }, fact.claim), " ", badge(fact.verdict));
  return facts.length > 0 && h(".list", h("h3", `Claims (${facts.length})`), folded(facts.map(item), 5, "claim"));
}

function about(fact, taskId) {
  return fields([
    ...Object.entries(fact.scope),
    ["Opposed by", fact.opposes.map((id) => evidenceLink(id.includes("#") ? id : `${taskId}#${id}`))],
    ["Raw output", fact.raw && fact.evidence.length === 0 && code(fact.raw)],
  ]);
}

function chain(links) {
  return links.length ? h(".chain", folded(links.map(link), 5, "call")) : notice("warn", "This rests on no evidence.");
}

function link({ id, entry, fact, report, restsOn }) {
  const head = (...children) => h(".title", children, h("a.chip", { href: evidenceHref(id) }, id));
  if (entry) {
    const { kind, name } = entry.body.step;
    return h(".link.call", head(quiet(kind === "TOOL" ? "Tool call" : "Step"), h("b", name)), stepFields(entry));
  }
  if (fact) return h(".link", head(quiet("A child's claim"), badge(fact.verdict)), h("p.prose", fact.claim), chain(restsOn));
  if (report) return h(".link", head(quiet(`The report of ${report.agent}`), badge(report.status)), h("p.prose.clamp", report.summary), chain(restsOn));
  return h(".link", notice("warn", h("code", id), " cannot be found. Its records may have expired."));
}
