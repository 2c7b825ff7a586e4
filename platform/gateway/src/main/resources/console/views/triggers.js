// How each trigger is doing.

import { get, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { dollars, number } from "../core/format.js";
import { ago, badge, empty, heading, notice, quiet, table } from "../parts/blocks.js";
import { button, form } from "../parts/forms.js";

const COLUMNS = ["Trigger", "State", "Lag#", "Pending#", "Backlog#", "Tasks#", "Failed#", "Rejected#", "Spent#", "Next firing", ""];

export function triggersView(screen) {
  const refresh = screen.every(2000, async () => {
    const { triggers } = await get("triggers");
    screen.draw(
      "Triggers",
      heading({ title: "Triggers" }),
      triggers.flatMap(({ name, problems }) => problems.map((problem) => notice("bad", h("strong", name), `: ${problem}`))),
      h(
        ".panel",
        triggers.length
          ? table(COLUMNS, triggers.map((trigger) => row(trigger, refresh)))
          : empty("No triggers", "A trigger in muster.yaml starts tasks from a topic, a schedule or a webhook."),
      ),
    );
  });
}

function row(trigger, refresh) {
  const { name, source, agent, sink, paused, lag, pending, max_pending: most, next_firing: next } = trigger;
  const trouble = (amount) => (amount > 0 ? badge("FAILED", number(amount)) : "0");
  const verb = paused ? "resume" : "pause";
  return [
    name,
    [h("div", h("span.id", name)), quiet([source, agent, sink].filter(Boolean).join(" → "))],
    badge(paused ? "PAUSED" : pending >= most || trigger.problems.length ? "WAITING" : "RUNNING"),
    lag !== null && number(lag),
    h("span", { title: `At most ${number(most)}` }, number(pending)),
    number(trigger.backlog),
    number(trigger.accepted),
    trouble(trigger.failed),
    trouble(trigger.rejected + trigger.undeliverable),
    dollars(trigger.cost_micros),
    next && (new Date(next) < Date.now() ? ["due ", ago(next)] : ago(next)),
    form(verb, () => post(path`triggers/${name}/${verb}`).then(refresh), button(paused ? "Resume" : "Pause", { role: "operate" })),
  ];
}
