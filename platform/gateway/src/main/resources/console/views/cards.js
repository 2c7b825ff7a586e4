// What waits for a person, each with the means to answer it.

import { path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, sentence, words } from "../core/format.js";
import { show, typed } from "../core/json.js";
import { href } from "../core/routes.js";
import { ago, badge, meta, notice, quiet, taskLink } from "../parts/blocks.js";
import { button, form, input, noDefaultAnswer, toast } from "../parts/forms.js";
import { memoryCommand, memoryFlags, scopeOf } from "./memory-parts.js";

function card(key, { kind, title, about, goal }, ...children) {
  return h("article.card", { "data-key": key }, h(".title", kind, h("h3", title)), meta(...about), goal && h("p.prose.clamp", quiet("Its task: "), goal), children);
}

/** In full and as JSON, since this is what a person vouches for. */
const exactly = (values) => (show(values) === "{}" ? quiet("It has no arguments.") : h("pre.code.whole", show(values, 2)));

/** The cards for all that one task waits for a person to do. */
export function taskCards({ task, request, calls }, done) {
  const callCard = (call) =>
    call.state === "AWAITING_APPROVAL" ? approvalCard(call.approval, done) : call.state === "OUTCOME_UNKNOWN" && outcomeCard(call, done, { input: request.input });
  return [calls.map(callCard), task.waits_for?.question != null && questionCard(task, done)];
}

/** Sends an answer, and tells what came of it. */
function answer(done, send) {
  return async (values, choice) => {
    toast((await send(values, choice)).message);
    done();
  };
}

export function approvalCard(approval, done, request) {
  const send = ({ note }, verb) => post(path`approvals/${approval.id}/${verb}`, note ? { note } : {});
  return card(
    `approval ${approval.id}`,
    {
      kind: badge("WAITING", "approval"),
      title: approval.tool,
      about: [taskLink(approval.task_id), ["asked ", ago(approval.asked_at)], ["expires ", ago(approval.expires_at)]],
      goal: request?.goal,
    },
    exactly(approval.arguments),
    approval.unread_messages?.map((text) => notice("warn", "The task has not read this message: ", h("span.prose", text))),
    form(
      "answer",
      answer(done, send),
      noDefaultAnswer(),
      h(".inline", input("note", "Note, if any"), button("Deny", { role: "approve", value: "deny", class: "danger" }), button("Approve", { role: "approve", value: "approve", class: "primary" })),
    ),
  );
}

export function outcomeCard({ ask, settles_ms }, done, request) {
  const { task_id } = ask.ref;
  const send = ({ result }, choice) => {
    const happened = choice === "happened";
    const finding = happened && result ? { result: typed(result) } : {};
    return post(path`tasks/${task_id}/reconcile`, { call_key: ask.call_key, happened, ...finding });
  };
  return card(
    `outcome ${task_id} ${ask.call_key} ${ask.ref.attempt}`,
    {
      kind: badge("OUTCOME_UNKNOWN", "unknown outcome"),
      title: ask.tool,
      about: [taskLink(task_id), settles_ms > Date.now() && ["may still be running; it times out ", ago(settles_ms)]],
      goal: request?.goal,
    },
    h("p", "This call was cut off, and may or may not have taken effect. Look in the system that it called. If it did not happen, it is made again."),
    ask.whole_attempt ? request?.input != null && exactly(request.input) : exactly(ask.arguments),
    form(
      "answer",
      answer(done, send),
      noDefaultAnswer(),
      h(".inline", input("result", "Its result as JSON, if it happened"), button("It did not happen", { role: "approve" }), button("It happened", { role: "approve", value: "happened" })),
    ),
  );
}

export function questionCard(task, done, goal) {
  const send = ({ text }) => post(path`tasks/${task.task_id}/messages`, { text });
  return card(
    `question ${task.task_id} ${task.messages}`,
    { kind: badge("RUNNING", "question"), title: task.agent, about: [taskLink(task.task_id), ["asked ", ago(task.since_ms)]], goal },
    h("p.prose.summary", task.waits_for.question),
    form("answer", answer(done, send), h(".inline", input("text", "Your answer", { required: true }), button("Answer", { role: "operate", class: "primary" }))),
  );
}

export function candidateCard(memory, done) {
  const { user, id } = memory;
  const send = ({ reason }, choice) =>
    memoryCommand(user, { type: choice === "reject" ? "Reject" : "Confirm", id, reason, ...(choice === "both" && { keep_both: true }) });
  const choose = (text, value, tone) => button(text, { role: "approve", value, class: tone });
  const conflicts = memory.conflicts_with.length > 0;
  return card(
    `memory ${user} ${id} ${memory.version} ${conflicts}`,
    {
      kind: badge("CANDIDATE", "memory"),
      title: [words(memory.kind), " ", memoryFlags(memory)],
      about: [scopeOf(memory), `${words(memory.basis)}, ${count(memory.sources, "source")}`, memory.task_id && taskLink(memory.task_id), h("a", { href: href("memory", id, { user }) }, "Evidence and versions")],
    },
    h("p.prose.summary", memory.text),
    memory.reason && h("p.quiet", sentence(memory.reason)),
    form(
      "answer",
      answer(done, send),
      noDefaultAnswer(),
      h(".inline", input("reason", "Reason, if any"), choose("Reject", "reject", "danger"), conflicts && choose("Keep both", "both"), choose("Confirm", "confirm", "primary")),
    ),
  );
}
