// A counter's rise over time, as columns.

import { h, svg } from "../core/dom.js";

const COLUMNS = 60;
const HEIGHT = 100;

/**
 * The rise of `field` in each of the columns that cover `windowMs`. A column that no pair of
 * samples touches is null: nothing is known of it, which is not the same as zero.
 */
export function rises(samples, field, windowMs) {
  const width = windowMs / COLUMNS;
  const end = Math.ceil((samples.at(-1)?.now_ms ?? Date.now()) / width) * width;
  const columns = Array.from({ length: COLUMNS }, (_, index) => ({ end: end - (COLUMNS - 1 - index) * width, rise: null }));
  samples.slice(1).forEach((sample, before) => {
    const column = columns[COLUMNS - 1 - Math.floor((end - sample.now_ms) / width)];
    if (column) column.rise += sample[field] - samples[before][field];
  });
  return columns;
}

export function chart(title, columns, format) {
  const total = columns.reduce((sum, column) => sum + column.rise, 0);
  const peak = Math.max(0, ...columns.map((column) => column.rise));
  const width = columns[1].end - columns[0].end;
  const clock = (ms, timeStyle) => new Date(ms).toLocaleTimeString([], { timeStyle });
  const draw = ({ end, rise }, index) => {
    const height = rise ? Math.max(3, (HEIGHT * rise) / peak) : 1.5;
    const shape = { x: index + 0.12, y: HEIGHT - height, width: 0.76, height, class: !rise && "zero" };
    return rise !== null && svg("rect", shape, svg("title", `${clock(end, "medium")}: ${format(rise)}`));
  };
  return h(
    "figure.chart",
    h("figcaption", h(".label", title), h(".figure", format(total)), h(".quiet", peak > 0 ? `peak ${format(peak)} in ${width / 1000} s` : "none in this time")),
    svg("svg", { viewBox: `0 0 ${COLUMNS} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `${title} over time` }, columns.map(draw)),
    h(".axis", h("span", clock(columns[0].end - width, "short")), h("span", "now")),
  );
}
