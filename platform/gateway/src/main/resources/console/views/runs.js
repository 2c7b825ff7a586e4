// All runs, the newest first.

import { gather } from "../core/api.js";
import { href } from "../core/routes.js";
import { empty, heading, pager, panel, tabs } from "../parts/blocks.js";
import { runTable } from "../parts/runs.js";

export function runsView(screen) {
  const { live, after } = screen.query;
  screen.every(2000, async () => {
    const { items, next } = await gather("runs", "runs", 50, { live, after });
    const filter = tabs("Runs shown", [
      ["All", href("runs"), !live],
      ["Live", href("runs", "", { live: true }), Boolean(live)],
    ]);
    screen.draw(
      "Runs",
      heading({ title: "Runs" }),
      panel(["Newest first", filter], live && !items.length ? empty("No live runs", "Every task has ended.") : runTable(items)),
      pager(after && href("runs", "", { live }), next && href("runs", "", { live, after: next })),
    );
  });
}
