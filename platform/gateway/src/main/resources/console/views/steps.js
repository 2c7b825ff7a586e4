// A journal, step by step.

import { h } from "../core/dom.js";
import { count, dollars, number, span, words } from "../core/format.js";
import { glance } from "../core/json.js";
import { href } from "../core/routes.js";
import { badge, code, empty, fields, panel, quiet } from "../parts/blocks.js";
import { button } from "../parts/forms.js";
import { artifact, payload } from "../parts/payload.js";

const GIST_LENGTH = 200;
export const isModelCall = (step) => step.kind === "METERED" && step.name === "model";
const kindOf = (step) => (isModelCall(step) ? "model" : words(step.kind));

/** `chosen` is the number of the step that the address names. */
export function journalPanel(journal, chosen, readMore) {
  const items = journal.standing().map((entry) => (entry.body.step ? stepItem(journal.taskId, entry, chosen) : remark(entry)));
  return panel(
    "Journal",
    items.length ? h(".steps", items) : empty("No steps", "The journal begins when a worker starts the task."),
    journal.hasMore && h(".pager", button("Show later steps", { onclick: readMore })),
  );
}

function stepItem(taskId, entry, chosen) {
  const { step, cost, duration_ms, type } = entry.body;
  const isChosen = step.number === chosen;
  const figures = [cost?.tokens > 0 && count(cost.tokens, "token"), cost?.cost_micros > 0 && dollars(cost.cost_micros), duration_ms != null && span(duration_ms)];
  return h(
    "details.step",
    { "data-key": `${step.number} ${isChosen}`, open: isChosen, class: `${kindOf(step)} ${isChosen ? "chosen" : ""}` },
    h(
      "summary",
      h("span.ordinal", step.number),
      h("b", step.kind === "UNDO" && "undo ", step.name),
      type === "Planned" ? badge("WAITING", "no result yet") : hasFailed(entry.body) && badge("FAILED", entry.body.status === "REFUSED" ? "refused" : "failed"),
      h("span.gist", gist(entry.body).slice(0, GIST_LENGTH)),
      quiet(figures.filter(Boolean).join(" · ")),
    ),
    h(".body", stepFields(entry), h("a.quiet", { href: href("tasks", taskId, { step: step.number }) }, `${taskId}#${step.number}`, ` · attempt ${entry.ref.attempt} · ${new Date(entry.at).toLocaleString()}`)),
  );
}

const hasFailed = ({ status, step, result }) => status !== "DONE" || (step.kind === "TOOL" && result.json?.error != null);

function gist({ step, result, error }) {
  const value = result?.json;
  if (error) return error.message;
  if (isModelCall(step) && value?.reply) {
    const calls = value.reply.calls.map((call) => call.name).join(", ");
    return [value.reply.text?.trim(), calls && `→ ${calls}`].filter(Boolean).join(" ");
  }
  if (step.name === "survey" && value?.model) return `model ${value.model.name}`;
  if (step.name === "memory.recall" && value?.hits) return `${count(value.hits.length, "hit")} for ${glance(step.input.json)}`;
  return glance(value?.summary ?? value ?? step.input.json);
}

/** What went into a step and what came out. */
export function stepFields({ body }) {
  const own = isModelCall(body.step) ? modelFields(body) : body.step.kind === "TOOL" ? toolFields(body) : [["Input", payload(body.step.input)], ["Result", body.result && payload(body.result)]];
  return fields([...own, ["Error", body.error && `${words(body.error.kind)}: ${body.error.message}`], ["Answered by", body.principal]]);
}

const isLines = (output) => Array.isArray(output) && output.length > 0 && output.every((line) => typeof line === "string" && !line.includes("\n"));

function toolFields({ step, result }) {
  const value = result?.json ?? {};
  return [
    ["Arguments", payload(step.input)],
    ["Result", result?.ref ? payload(result) : value.summary && h("p.prose", value.summary)],
    ["Output", value.output != null && value.output !== value.summary && code(isLines(value.output) ? value.output.join("\n") : value.output)],
    ["In full", value.reference && artifact(value.reference)],
    ["Failure", value.error && `${value.error.code}: ${value.error.cause}`],
    ["Hint", value.hint],
    ["Source", value.source],
  ];
}

function modelFields({ step, result, cost }) {
  const context = step.input.json ?? {};
  const reply = result?.json?.reply;
  return [
    ["Model", context.model && `${result?.json?.model ?? context.model}, to ${words(context.phase)}`],
    ["Context", context.tokens && `about ${count(context.tokens, "token")} in ${count(context.messages, "message")}, segment ${context.segment}`],
    ["Left out", context.left_out?.join(", ")],
    ["Tokens", cost?.input_tokens > 0 && `${number(cost.input_tokens)} in (${number(cost.cached_tokens)} cached), ${number(cost.output_tokens)} out`],
    ["Reply", result?.ref ? payload(result) : reply?.text?.trim() && h("p.prose", reply.text.trim())],
    ["Calls", reply?.calls.map((call) => code(`${call.name} ${call.arguments}`))],
    ["Ended", reply && reply.finish !== "COMPLETE" && words(reply.finish)],
  ];
}

function remark({ ref, body }) {
  const texts = {
    Started: () => [`Attempt ${ref.attempt} began.`],
    Abandoned: () => [`Step ${body.number} was put off: ${body.detail}`],
    Signalled: () => [body.resumed && "The task was resumed.", body.wrap_up && "It was told to wrap up.", ...body.messages.map((text) => `Message: ${text}`)],
    Ended: () => [body.report ? `It reported: ${words(body.report.status)}.` : `Attempt ${ref.attempt} ended: ${body.detail}`],
    Fence: () => [`Attempt ${ref.attempt} was lost.`],
  };
  return (texts[body.type]?.() ?? []).filter(Boolean).map((text) => h("p.remark", text));
}
