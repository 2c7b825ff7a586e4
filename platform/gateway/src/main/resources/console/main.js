// Finds out who the caller is, and then shows the view that the address names.

import { caller, get } from "./core/api.js";
import { h } from "./core/dom.js";
import { poll } from "./core/live.js";
import { here, href } from "./core/routes.js";
import { Screen } from "./core/screen.js";
import { empty } from "./parts/blocks.js";
import { drawBar, startShell } from "./parts/shell.js";
import { costsView } from "./views/costs.js";
import { inboxView, readInbox } from "./views/inbox.js";
import { ledgerView } from "./views/ledger.js";
import { ledgersView } from "./views/ledgers.js";
import { memoryRecordView } from "./views/memory-record.js";
import { memoryView } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { searchView } from "./views/search.js";
import { signInView } from "./views/sign-in.js";
import { taskView } from "./views/task.js";
import { triggersView } from "./views/triggers.js";

const INBOX_MS = 5000;

/** By the first part of the address: the view without an id, and the view with one. */
const VIEWS = new Map([
  ["", [overviewView]],
  ["runs", [runsView, runView]],
  ["tasks", [searchView, taskView]],
  ["costs", [costsView]],
  ["triggers", [triggersView]],
  ["inbox", [inboxView]],
  ["ledgers", [ledgersView, ledgerView]],
  ["memory", [memoryView, memoryRecordView]],
]);

const main = document.getElementById("view");
let screen;
let place;
let admitted = false;

function open(view) {
  screen?.close();
  place = here();
  screen = new Screen(main, place);
  drawBar();
  view(screen);
}

function route() {
  const next = here();
  if (screen.onQuery && next.view === place.view && next.id === place.id) {
    screen.query = next.query;
    screen.onQuery();
    return;
  }
  document.querySelector("dialog")?.close();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  open(VIEWS.get(next.view)?.[next.id ? 1 : 0] ?? unknownView);
}

function unknownView(screen) {
  screen.draw("Not found", empty("No such view", h("a", { href: href("") }, "Go to the overview")));
}

function connect() {
  open((screen) =>
    screen.every(2000, async () => {
      Object.assign(caller, await get("stack"));
      admitted = true;
      route();
      recount();
    }),
  );
}

// The count in the bar is a convenience. The inbox itself says when it cannot be read.
const recount = poll(new AbortController().signal, INBOX_MS, () => admitted && here().view !== "inbox" && readInbox().catch(() => {}));

addEventListener("hashchange", () => admitted && route());
addEventListener("unauthorized", () => {
  admitted = false;
  if (!document.querySelector(".sign-in")) open((screen) => signInView(screen, connect));
});
startShell();
connect();
