// The walk from a claim, through the children that passed it on, to the calls behind it.

import { find, path } from "../core/api.js";
import { cited } from "../core/routes.js";
import { Journal } from "./journal.js";

/** A fact that its agent did not name goes by its place. */
export const factId = (fact, index) => fact.id || `f${index + 1}`;

/**
 * Returns what a fact rests on. Each link has an `id` and a `task`, and then a `fact` and its own
 * `restsOn`, or a journal `entry`, or a child's `report` and its `restsOn`, or none if it is gone.
 */
export async function walk(fact) {
  const reports = cached(async (task) => (await find(path`tasks/${task}`))?.report);
  const journals = cached((task) => new Journal(task));
  const all = (ids, trodden) => Promise.all(ids.map((id) => (trodden.includes(id) ? { id } : follow(id, [...trodden, id]))));

  async function follow(id, trodden) {
    const { task, step, fact: name } = cited(id);
    if (step) {
      const entry = await journals(task).step(step);
      if (entry) return { id, task, entry };
    } else if (name) {
      const fact = (await reports(task))?.facts.find((each, index) => factId(each, index) === name);
      if (fact) return { id, task, fact, restsOn: await all(fact.evidence, trodden) };
    }
    const report = await reports(id);
    return report ? { id, task: id, report, restsOn: await callsOf(id) } : { id };
  }

  async function callsOf(task) {
    const journal = journals(task);
    await journal.readOn();
    return journal
      .standing()
      .filter(({ body }) => body.type === "Committed" && ["TOOL", "STEP"].includes(body.step.kind))
      .map((entry) => ({ id: `${task}#${entry.body.step.number}`, task, entry }));
  }

  return all(fact.evidence, []);
}

function cached(make) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, make(key)).get(key);
}
