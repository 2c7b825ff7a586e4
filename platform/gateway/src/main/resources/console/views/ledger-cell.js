// One cell or row of a ledger: who claimed what, its history, and the settling of a conflict.

import { gather, get, path, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { glance, plain, show, typed } from "../core/json.js";
import { ago, body, code, evidenceLink, meta, notice, panel, quiet, taskLink } from "../parts/blocks.js";
import { button, form, input, toast } from "../parts/forms.js";

const MOST_CHANGES = 500;

/** A column may have any name, also one that every object inherits. */
export const valueIn = (values, column) => (Object.hasOwn(values, column) ? values[column] : undefined);

export async function readCell(ledger, table, number, column) {
  const [{ rows }, changes] = await Promise.all([
    get(path`ledgers/${ledger}/rows`, { table, after: number - 1, limit: 1 }),
    gather(path`ledgers/${ledger}/changes`, "changes", MOST_CHANGES, { table, row: number }),
  ]);
  return rows[0] && { ledger, row: rows[0], column, changes };
}

export function cellPanel(cell, closeHref, done) {
  const { row, column, changes } = cell;
  const touches = (change) => !column || valueIn(change.written, column) !== undefined || show(valueIn(change.before, column)) !== show(valueIn(change.after, column));
  const value = column ? valueIn(row.values, column) : row.values;
  return panel(
    [column ? `Row ${row.number}, ${column}` : `Row ${row.number}`, h("a", { href: closeHref }, "Close")],
    body(
      row.error && notice("bad", row.error),
      row.conflicts.includes(column) ? conflict(cell, done) : value != null ? code(value) : quiet("This cell is empty."),
      h("h3", "History"),
      h(".history", changes.items.filter(touches).toReversed().map((change) => changeItem(change, column))),
      changes.next && quiet(`Only the first ${MOST_CHANGES} changes are shown.`),
    ),
  );
}

const authorOf = ({ task_id, agent }) => (task_id ? [agent, " ", taskLink(task_id)] : agent);

function changeItem(change, column) {
  const values = change.kind === "LOADED" ? change.after : change.written;
  const value = column ? valueIn(change.written, column) ?? valueIn(change.after, column) : glance(values);
  return h(
    ".entry",
    { "data-key": change.sequence },
    h("p.prose.clamp", h("b", words(change.kind)), " ", change.kind === "FAILED" ? change.error?.replace(/^failed: /, "") : value == null ? quiet("withdrawn") : plain(value)),
    meta(authorOf(change.author), ago(change.at)),
    h(".links", change.evidence.map(evidenceLink)),
  );
}

function conflict({ ledger, row, column }, done) {
  const { claims } = row.cells.find((each) => each.column === column);
  async function resolve(value) {
    await post(path`ledgers/${ledger}/resolve`, { table: row.table, row: row.number, column, value, seen: row.sequence });
    toast("The conflict is resolved");
    done();
  }
  const key = `${row.table} ${row.number} ${column} ${row.sequence}`;
  const choice = (claim) =>
    form(
      `${key} ${claim.sequence}`,
      () => resolve(claim.value),
      h(".choice", code(show(claim.value, 2)), meta(authorOf(claim.author)), h(".links", claim.evidence.map(evidenceLink)), button("Keep this value", { role: "operate" })),
    );
  return [
    notice("warn", "Tasks disagree on this cell. Its row is incomplete until you choose."),
    claims.map(choice),
    form(key, ({ value }) => resolve(typed(value)), h(".inline", input("value", "Or another value, as JSON", { required: true }), button("Set", { role: "operate" }))),
  ];
}
