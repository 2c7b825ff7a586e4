// One ledger's table, live.

import { gather, get, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { plain } from "../core/json.js";
import { go, href } from "../core/routes.js";
import { badge, empty, heading, meta, pager, panel, quiet, table, tabs } from "../parts/blocks.js";
import { button, form, input } from "../parts/forms.js";
import { cellPanel, readCell, valueIn } from "./ledger-cell.js";

const PAGE_ROWS = 100;

export function ledgerView(screen) {
  const { id } = screen;
  let shown = {};

  const refresh = screen.every(1000, async () => {
    const { query } = screen;
    const ledger = await get(path`ledgers/${id}`);
    if (ledger.sequence === shown.sequence && query === shown.query) return;
    const head = (actions) => heading({ trail: [["Ledgers", href("ledgers")]], title: id, actions }, meta(count(ledger.sequence, "change")));
    const current = ledger.tables.find((each) => each.spec.name === query.table) ?? ledger.tables[0];
    if (!current) return screen.draw(`Ledger ${id}`, head(), empty("No tables", "Nothing has been registered in this ledger."));

    const name = current.spec.name;
    const to = (changes) => href("ledgers", id, { ...query, table: name, ...changes });
    const filter = { incomplete: query.show === "incomplete", conflicts: query.show === "conflicts", where: query.where };
    const [{ items, next }, cell] = await Promise.all([
      gather(path`ledgers/${id}/rows`, "rows", PAGE_ROWS, { table: name, after: query.after, ...filter }),
      query.row && readCell(id, name, Number(query.row), query.column),
    ]);
    const changedSince = shown.sequence ?? Infinity;
    screen.draw(
      `Ledger ${id}`,
      head(search(current, query, to)),
      ledger.tables.length > 1 && tabs("Tables", ledger.tables.map(({ spec }) => [spec.name, href("ledgers", id, { table: spec.name }), spec.name === name])),
      h(
        ".split",
        h(
          ".stack.ledger",
          panel([name, filters(current, query, to)], items.length ? grid(current, items, query, to, changedSince) : empty("No rows", current.rows ? "None matches this filter." : "Nothing has been written yet.")),
          pager(query.after && to({ after: null }), next && to({ after: next })),
        ),
        cell && h("aside.stack.sticky", cellPanel(cell, to({ row: null, column: null }), refresh)),
      ),
    );
    shown = { sequence: ledger.sequence, query };
  });
  screen.onQuery = refresh;
}

function filters({ rows, incomplete, conflicted }, query, to) {
  const tab = (text, amount, show) => [[text, " ", quiet(number(amount))], to({ show, after: null }), query.show === show];
  return tabs("Rows shown", [tab("All", rows), tab("Incomplete", incomplete, "incomplete"), tab("In conflict", conflicted, "conflicts")]);
}

function search({ spec, columns }, query, to) {
  // The form outlasts this drawing, so the address is kept to what its key holds.
  const act = ({ where }) => {
    if (where && !columns.includes(where.split("=")[0])) throw new Error(`Write COLUMN=VALUE, with one of ${columns.join(", ")}`);
    go(to({ where, after: null, row: null, column: null }));
  };
  const field = input("where", "Rows where", { type: "search", value: query.where, placeholder: `${columns[0] ?? "column"}=value` });
  return form(JSON.stringify([spec.name, query.show, query.where, columns]), act, h(".inline", field, button("Filter")));
}

function grid({ columns }, rows, query, to, changedSince) {
  const cell = (row, column) => {
    const value = valueIn(row.values, column);
    const text = row.conflicts.includes(column) ? badge("CONFLICT") : value != null ? plain(value).slice(0, 200) : quiet(row.missing.includes(column) ? "missing" : "–");
    const isChosen = query.row === String(row.number) && query.column === column;
    return h("a.cell.cut", { href: to({ row: row.number, column }), "aria-current": isChosen && "true" }, text);
  };
  const state = (row) => badge(row.complete ? "COMPLETE" : row.conflicts.length ? "CONFLICT" : row.error ? "FAILED" : "INCOMPLETE");
  return table(
    ["Row#", "State", ...columns.map((column) => `${column} `)],
    rows.map((row) => [
      row.number,
      h("span.quiet", { class: row.sequence > changedSince && "changed" }, row.number),
      h("a.cell", { href: to({ row: row.number, column: null }), title: row.error, "aria-current": query.row === String(row.number) && !query.column && "true" }, state(row)),
      ...columns.map((column) => cell(row, column)),
    ]),
  );
}
