// Everything that waits for a person.

import { find, gather, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { empty, heading, notice, quiet } from "../parts/blocks.js";
import { approvalCard, candidateCard, outcomeCard, questionCard } from "./cards.js";

const MOST_OF_A_KIND = 50;
const KINDS = [
  { title: "Approvals", route: "approvals", field: "approvals", card: approvalCard, taskOf: (approval) => approval.task_id },
  { title: "Unknown outcomes", route: "unknown-outcomes", field: "calls", card: outcomeCard, taskOf: (call) => call.ask.ref.task_id },
  { title: "Questions", route: "questions", field: "tasks", card: (row, done) => questionCard(row.task, done, row.goal) },
  { title: "Memories to review", route: "memory/review", field: "memories", card: candidateCard },
];

/** Each kind with its items or its error, so that one service being down hides no other's items. */
export async function readInbox() {
  const kinds = await Promise.all(
    KINDS.map((kind) =>
      gather(kind.route, kind.field, MOST_OF_A_KIND).then(
        (page) => ({ ...kind, ...page }),
        (error) => ({ ...kind, items: [], error }),
      ),
    ),
  );
  if (kinds.every((kind) => kind.error)) throw kinds[0].error;
  const size = kinds.reduce((sum, kind) => sum + kind.items.length, 0);
  dispatchEvent(new CustomEvent("inbox", { detail: size ? `${size}${kinds.some((kind) => kind.next) ? "+" : ""}` : "" }));
  return kinds;
}

export function inboxView(screen) {
  // What each call was made for. A request never changes, and a card can do without it.
  const requests = new Map();
  async function learn(id) {
    if (!requests.get(id)) requests.set(id, (await find(path`tasks/${id}`).catch(() => null))?.request);
  }

  const refresh = screen.every(2000, async () => {
    const kinds = (await readInbox()).filter((kind) => kind.error || kind.items.length > 0);
    await Promise.all(kinds.flatMap(({ items, taskOf }) => (taskOf ? items.map(taskOf).map(learn) : [])));
    const section = ({ title, items, next, error, card, taskOf }) =>
      h(
        "section.stack",
        { "data-key": title },
        h("h2", title),
        error && notice("bad", `These cannot be read: ${error.message}`),
        items.map((item) => card(item, refresh, requests.get(taskOf?.(item)))),
        next && quiet("More follow as you answer these."),
      );
    screen.draw(
      "Inbox",
      h(
        ".reading.stack",
        heading({ title: "Inbox" }),
        kinds.length ? kinds.map(section) : h(".panel", empty("Nothing waits for you", "Approvals, unknown outcomes, questions and memories to review appear here.")),
      ),
    );
  });
}
