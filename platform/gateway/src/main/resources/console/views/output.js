// What a task's programs printed and its model said, and the reply that is still on its way.

import { h } from "../core/dom.js";
import { follow } from "../core/live.js";
import { panel, quiet } from "../parts/blocks.js";
import { artifact } from "../parts/payload.js";
import { isModelCall } from "./steps.js";

const callLine = (name) => `\n→ ${name} `;

/** Follows a task's deltas while it has not ended. It holds one try of one reply. */
export class LiveReply {
  #stream = null;
  #try = null;

  constructor(signal, taskId, onChange) {
    Object.assign(this, { signal, taskId, onChange });
  }

  /** A stream is held only while it is of use, since a gateway has few. */
  watch(wanted) {
    if (wanted && !this.#stream) {
      this.#stream = new AbortController();
      const signal = AbortSignal.any([this.signal, this.#stream.signal]);
      follow(signal, { task: this.taskId, type: "ReplyDelta" }, (type, delta) => type === "ReplyDelta" && this.#take(delta), () => {});
    } else if (!wanted) {
      this.#stream?.abort();
      this.#stream = this.#try = null;
    }
  }

  #take({ ref, step, sequence, index, kind, text }) {
    if (index === 0) this.#try = { attempt: ref.attempt, step, sequence, next: 0, text: "" };
    const current = this.#try;
    // After a lost piece the text would mislead, so the rest waits for the journal.
    if (current?.attempt !== ref.attempt || current.sequence !== sequence || current.next !== index) return;
    current.next++;
    current.text += kind === "CALL" ? callLine(text) : text;
    this.onChange();
  }

  /** The try, unless the journal says what came of it. */
  unsettled(journal) {
    const current = this.#try;
    const settles = ({ ref, sequence, body }) =>
      ref.attempt > current.attempt ||
      (ref.attempt === current.attempt && (body.type === "Fence" || (sequence > current.sequence && ["Committed", "Abandoned", "Ended"].includes(body.type))));
    return current && !journal.entries.some(settles) ? current : null;
  }
}

/** Null while there is nothing to show. */
export function outputPanel(journal, live) {
  const blocks = journal.entries.flatMap(blockOf).reduce(joinNeighbours, []);
  const arriving = live.unsettled(journal);
  if (arriving) blocks.push({ label: `#${arriving.step} model`, text: arriving.text.trimStart(), tone: "arriving" });
  const draw = ({ label, text, ref, tone }) => h(".printed", { class: tone }, quiet(label, tone === "arriving" && " · writing…"), ref ? artifact(ref) : h("pre", text));
  const more = journal.hasMore && quiet("Later steps are not loaded yet.");
  return blocks.length > 0 ? panel(["Output", more], h(".output", { tabindex: 0 }, h("div", blocks.map(draw)))) : null;
}

function blockOf({ ref, body }) {
  const attempt = ref.attempt > 1 ? ` · attempt ${ref.attempt}` : "";
  if (body.type === "Printed") {
    return { label: `${body.number ? `#${body.number} ` : ""}${body.source} · ${body.stream}${attempt}`, text: body.text };
  }
  if (body.type !== "Committed" || !isModelCall(body.step)) return [];
  const label = `#${body.step.number} model${attempt}`;
  const reply = body.result.json?.reply;
  if (body.result.ref) return { label, ref: body.result.ref };
  return reply?.calls ? { label, text: (reply.text + reply.calls.map((call) => callLine(call.name) + call.arguments).join("")).trim() } : [];
}

function joinNeighbours(blocks, block) {
  if (blocks.at(-1)?.label === block.label) blocks.at(-1).text += block.text;
  else blocks.push(block);
  return blocks;
}
