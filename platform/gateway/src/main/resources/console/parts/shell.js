// The bar above every view, with its theme switch and keyboard shortcuts.

import { caller, find, hasToken, path, setToken } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { go, here, href } from "../core/routes.js";
import { fields } from "./blocks.js";
import { ask, button, cancel, dialog, input } from "./forms.js";

const THEME = "muster.theme";
const THEMES = ["auto", "light", "dark"];
const PLACES = [
  { name: "Overview", key: "o", views: [""] },
  { name: "Runs", key: "r", views: ["runs"] },
  { name: "Tasks", key: "t", views: ["tasks"] },
  { name: "Costs", key: "c", views: ["costs"] },
  { name: "Triggers", key: "e", views: ["triggers"] },
  { name: "Inbox", key: "i", views: ["inbox"] },
  { name: "Ledgers", key: "l", views: ["ledgers"] },
  { name: "Memory", key: "m", views: ["memory"] },
];

let waiting = "";
let lastKey;

export function drawBar() {
  const theme = localStorage.getItem(THEME) ?? "auto";
  document.documentElement.dataset.theme = theme;
  const link = ({ name, views }) =>
    h("a", { href: href(views[0]), "aria-current": views.includes(here().view) && "page" }, name, name === "Inbox" && waiting && h("span.waiting", waiting));
  patch(
    document.getElementById("bar"),
    h("a.brand", { href: href("") }, h("img", { src: "console/icon.svg", alt: "" }), "Muster"),
    h("nav", { "aria-label": "Views" }, PLACES.map(link)),
    h(
      ".tools",
      caller.principal && h("span.quiet", { title: `Roles: ${caller.roles.join(", ")}` }, `${caller.principal} in ${caller.namespace}`),
      button(["Go to ", h("kbd", "/")], { onclick: jump }),
      button(`Theme: ${theme}`, { onclick: nextTheme }),
      button("?", { onclick: help, "aria-label": "Keyboard shortcuts" }),
      hasToken() && button("Sign out", { onclick: signOut }),
    ),
  );
}

function nextTheme() {
  localStorage.setItem(THEME, THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length]);
  drawBar();
}

function signOut() {
  setToken(null);
  location.reload();
}

function jump() {
  async function open(values) {
    const id = values.id.trim();
    for (const view of ["runs", "tasks", "ledgers"]) {
      if (await find(path`${view}/${id}`)) return go(href(view, id));
    }
    throw new Error("No run, task or ledger has that id");
  }
  ask("Go to", button("Open", { class: "primary" }), open, input("id", "The id of a run, task or ledger", { required: true }));
}

function help() {
  const keys = (...names) => names.map((name) => h("kbd", name));
  const shortcuts = [
    ...PLACES.map(({ name, key }) => [keys("g", key), name]),
    [keys("/"), "Go to a run, task or ledger"],
    [keys("t"), "Change the theme"],
    [keys("j", "k"), "Down and up in a timeline"],
    [keys("←", "→"), "Collapse and expand a task"],
    [keys("Enter"), "Open it"],
  ];
  dialog("Keyboard shortcuts", fields(shortcuts), h(".buttons", cancel("Close")));
}

function press(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog")) return;
  const place = lastKey === "g" && PLACES.find(({ key }) => key === event.key);
  lastKey = event.key;
  const enterTimeline = () => document.querySelector("[role=tree]")?.focus();
  const act = place ? () => go(href(place.views[0])) : { "/": jump, "?": help, t: nextTheme, j: enterTimeline, k: enterTimeline }[event.key];
  if (act) {
    event.preventDefault();
    act();
  }
}

export function startShell() {
  addEventListener("keydown", press);
  addEventListener("inbox", (event) => {
    waiting = event.detail;
    drawBar();
  });
  drawBar();
}
