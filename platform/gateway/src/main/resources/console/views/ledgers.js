// All ledgers.

import { gather } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { href } from "../core/routes.js";
import { badge, empty, heading, pager, table } from "../parts/blocks.js";

export function ledgersView(screen) {
  const { after } = screen.query;
  screen.every(5000, async () => {
    const { items, next } = await gather("ledgers", "ledgers", 100, { after });
    const rows = items.toSorted((one, other) => one.name.localeCompare(other.name)).map(row);
    screen.draw(
      "Ledgers",
      heading({ title: "Ledgers" }),
      h(
        ".panel",
        rows.length
          ? table(["Ledger", "Tables", "Rows#", "Incomplete#", "In conflict#", "Changes#"], rows)
          : empty("No ledgers", "A batch makes one, and so does a task that declares tables."),
      ),
      pager(after && href("ledgers"), next && href("ledgers", "", { after: next })),
    );
  });
}

function row({ name, tables, sequence }) {
  const sum = (field) => tables.reduce((total, each) => total + each[field], 0);
  return [
    name,
    h("a.id", { href: href("ledgers", name) }, name),
    tables.map((each) => each.spec.name).join(", "),
    number(sum("rows")),
    sum("incomplete") > 0 && number(sum("incomplete")),
    sum("conflicted") > 0 && badge("CONFLICT", number(sum("conflicted"))),
    number(sequence),
  ];
}
