// One memory: what it rests on, and every version that it has had.

import { find, gather } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, words } from "../core/format.js";
import { href } from "../core/routes.js";
import { ago, badge, body, code, evidenceLink, fields, heading, meta, notice, panel, quiet, taskLink } from "../parts/blocks.js";
import { ask, button, input, toast } from "../parts/forms.js";
import { candidateCard } from "./cards.js";
import { memoryCommand, memoryFlags, scopeOf } from "./memory-parts.js";

export function memoryRecordView(screen) {
  const { id } = screen;
  const user = screen.query.user || "default";
  const refresh = screen.every(5000, async () => {
    const { items: changes, next } = await gather("memory/history", "changes", 200, { user, id });
    const versions = changes.map((change) => change.memory);
    const memory = versions.find((each) => each.id === id) ?? versions[0];
    const evidence = await Promise.all(memory.evidence.map((each) => find("memory/evidence", { user, id: each })));
    const needsReview = memory.state === "CANDIDATE" || (memory.state === "ACTIVE" && (memory.conflicts_with.length > 0 || memory.evidence_retracted));
    screen.draw(
      `Memory ${id}`,
      heading(
        { trail: [["Memory", href("memory", "", { user })]], title: id, state: [badge(memory.state), memoryFlags(memory)], actions: memory.state === "ACTIVE" && correctButton(memory, refresh) },
        !needsReview && h("p.prose.goal", memory.text),
      ),
      needsReview && candidateCard(memory, refresh),
      h(
        ".split",
        h(
          ".stack",
          panel(["Versions", next && quiet("The latest only")], body(h(".history", versions.map(version)))),
          evidence.some(Boolean) && panel("Evidence", body(evidence.filter(Boolean).map(evidenceItem))),
        ),
        h("aside.stack", about(memory)),
      ),
    );
  });
}

function correctButton({ user, id, text }, done) {
  const correct = async (values) => {
    toast((await memoryCommand(user, { type: "Correct", id, ...values })).message);
    done();
  };
  const onclick = () => ask("Correct this memory", button("Replace", { class: "primary" }), correct, input("text", "What it should say", { value: text, required: true }), input("reason", "Why"));
  return button("Correct", { role: "approve", onclick });
}

/** Only the newest entry of a record tells how it stands now. */
function version(memory, index, versions) {
  const isNewest = versions.findIndex((each) => each.id === memory.id) === index;
  return h(
    ".entry",
    h(".title", h("b", `Version ${memory.version}`), isNewest ? badge(memory.state) : quiet(`was ${words(memory.state)}`)),
    h("p.prose", memory.text),
    meta(memory.reason, memory.changed_by && `by ${memory.changed_by}`, memory.task_id && taskLink(memory.task_id), ago(memory.changed_at)),
  );
}

function evidenceItem({ kind, source, task_id, call, content, retraction }) {
  return [
    meta(h("b", words(kind)), source, call ? evidenceLink(call) : task_id && taskLink(task_id)),
    code(content),
    retraction != null && notice("bad", `Retracted: ${retraction}`),
  ];
}

function about(memory) {
  const link = (id) => h("div", h("a.id", { href: href("memory", id, { user: memory.user }) }, id));
  return panel(
    "Standing",
    body(
      fields([
        ["Kind", words(memory.kind)],
        ["Scope", scopeOf(memory)],
        ["Basis", [words(memory.basis), memory.sources > 0 && `, ${count(memory.sources, "source")}`]],
        ["Feedback", `used ${memory.adopted}, found wrong ${memory.corrected}`],
        ["Expires", memory.expires_at && ago(memory.expires_at)],
        ["Conflicts with", memory.conflicts_with.map(link)],
        ["Replaces", memory.replaces.map(link)],
        ["Replaced by", memory.replaced_by && link(memory.replaced_by)],
      ]),
    ),
  );
}
