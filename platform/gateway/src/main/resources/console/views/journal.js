// Reads a task's journal, a page at a time.

import { find, path } from "../core/api.js";

const PAGE = 300;

export class Journal {
  entries = [];
  hasMore = true;
  #steps = new Map();

  constructor(taskId, incarnation) {
    Object.assign(this, { taskId, incarnation });
  }

  async readOn() {
    const after = this.entries.length;
    const page = await find(path`journals/${this.taskId}`, { incarnation: this.incarnation, after, limit: PAGE });
    if (after !== this.entries.length) return;
    for (const entry of page?.entries ?? []) {
      this.entries.push(entry);
      if (entry.body.step) this.#steps.set(entry.body.step.number, entry);
    }
    this.hasMore = page?.next != null;
  }

  /** The entry that stands for a step: its result, else its plan. Reads on until it has a result. */
  async step(number) {
    while (this.#steps.get(number)?.body.type !== "Committed" && this.hasMore) await this.readOn();
    return this.#steps.get(number);
  }

  /** The entries, less those of a step that a later entry replaces. */
  standing() {
    return this.entries.filter((entry) => !entry.body.step || this.#steps.get(entry.body.step.number) === entry);
  }
}
