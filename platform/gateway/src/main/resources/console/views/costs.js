// What model calls have cost, day by day.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, dollars, number, short } from "../core/format.js";
import { go, href } from "../core/routes.js";
import { bar, empty, heading, panel, quiet, table, tabs } from "../parts/blocks.js";
import { button, form, input } from "../parts/forms.js";

const DAY_MS = 86_400_000;
const SPANS = [7, 30, 90, 365];
const COLOURED = 6;
const MOST_ROWS = 200;

const dayOf = (daysAgo) => new Date(Date.now() - daysAgo * DAY_MS).toISOString().slice(0, 10);
const colourOf = (rank) => (rank < COLOURED ? `series-${rank}` : "idle");
const sum = (items, field) => items.reduce((total, item) => total + (item?.[field] ?? 0), 0);

export function costsView(screen) {
  const { by = "agent", day } = screen.query;
  const length = SPANS.find((each) => String(each) === screen.query.days) ?? 30;
  const to = (changes) => href("costs", "", { ...screen.query, ...changes });

  screen.every(15_000, async () => {
    const days = Array.from({ length }, (_, index) => dayOf(length - 1 - index));
    const { groups } = await get("costs", { by, since: `${days[0]}T00:00:00Z`, daily: true });
    const series = groups.map((group, rank) => ({ name: group.group, colour: colourOf(rank), whole: group, days: new Map(group.days.map((each) => [each.group, each])) }));
    // Models without a price still use tokens.
    const field = groups.length === 0 || sum(groups, "cost_micros") > 0 ? "cost_micros" : "tokens";
    const groupings = tabs("Grouped by", ["agent", "model", "user", "trigger"].map((name) => [`By ${name}`, to({ by: name }), by === name]));
    const spans = tabs("Days shown", SPANS.map((each) => [`${each} days`, to({ days: each, day: null }), each === length]));
    const chosen = tabs("Day", [[`All ${length} days`, null], ["Yesterday", dayOf(1)], ["Today", dayOf(0)]].map(([text, value]) => [text, to({ day: value }), value == day]));
    screen.draw(
      "Costs",
      heading({ title: "Costs", actions: labelForm(by, to) }, groupings),
      panel([field === "tokens" ? "Tokens each day (UTC)" : "Each day (UTC)", spans], columns(series, days, field, day, to)),
      panel([day ?? `The last ${length} days`, chosen], totals(series, by, day, field)),
    );
  });
}

function labelForm(by, to) {
  const field = input("label", "By label", { value: by.startsWith("label.") ? by.slice("label.".length) : "", placeholder: "name", required: true });
  return form("label", ({ label }) => go(to({ by: `label.${label}` })), h(".inline", field, button("Group")));
}

function columns(series, days, field, chosen, to) {
  const format = field === "tokens" ? short : dollars;
  const totalOn = (day, among = series) => sum(among.map((each) => each.days.get(day)), field);
  const peak = Math.max(...days.map((day) => totalOn(day)));
  const stacks = [...series.slice(0, COLOURED).map((each) => [each]), series.slice(COLOURED)];
  const column = (day) => {
    const part = (among, rank) => totalOn(day, among) > 0 && h("i", { class: colourOf(rank), style: `height: ${(100 * totalOn(day, among)) / peak}%` });
    const title = `${day}: ${format(totalOn(day))}`;
    return h("a", { href: to({ day }), title, "aria-label": title, "aria-current": day === chosen && "true" }, stacks.map(part));
  };
  const whole = sum(series.map((each) => each.whole), field);
  return h(
    "figure.chart.body",
    h("figcaption", h(".figure", format(whole)), quiet(peak > 0 ? `peak ${format(peak)} in a day` : "none in this time")),
    h(".days", days.map(column)),
    h(".axis", h("span", days[0]), h("span", "today")),
  );
}

function totals(series, by, day, field) {
  const rows = series
    .map((each) => ({ ...each, ...(day ? each.days.get(day) : each.whole) }))
    .filter((row) => row.tasks > 0)
    .sort((one, other) => other[field] - one[field]);
  if (rows.length === 0) return empty("Nothing spent", "No model was called in this time.");
  const total = sum(rows, field);
  const cells = (row) => [
    row.name,
    h("span.series", h("i", { class: row.colour }), row.name ? h("span.cut", row.name) : quiet("none")),
    bar(total, [row.colour, row[field]]),
    number(row.tasks),
    number(row.tokens),
    dollars(row.cost_micros),
  ];
  const last = [" ", h("b", rows.length > MOST_ROWS ? `All ${count(rows.length, "group")}` : "In all"), "", "", h("b", number(sum(rows, "tokens"))), h("b", dollars(sum(rows, "cost_micros")))];
  return table([`${by.charAt(0).toUpperCase()}${by.slice(1)} `, "Share", "Tasks#", "Tokens#", "Cost#"], [...rows.slice(0, MOST_ROWS).map(cells), last]);
}
