// Numbers, times and names, for people.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const number = (value) => whole.format(value);
export const short = (value) => compact.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function dollars(micros) {
  const value = micros / 1e6;
  if (value === 0) return "$0";
  return "$" + (value < 0.1 ? value.toFixed(6).replace(/(\.\d\d\d*?)0+$/, "$1") : value.toFixed(2));
}

export function span(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${number(ms / 1000)} s`;
  const [unit, name, part, partName] =
    ms < 3_600_000 ? [60_000, "min", 1000, "s"] : ms < 86_400_000 ? [3_600_000, "h", 60_000, "min"] : [86_400_000, "d", 3_600_000, "h"];
  const rest = Math.floor((ms % unit) / part);
  return `${Math.floor(ms / unit)} ${name}` + (rest ? ` ${rest} ${partName}` : "");
}

/** A time, as milliseconds or ISO text, from now. */
export function fromNow(time) {
  const ms = new Date(time) - Date.now();
  if (Math.abs(ms) < 5000) return "now";
  const rough = span(Math.round(Math.abs(ms) / 1000) * 1000).split(" ", 2).join(" ");
  return ms < 0 ? `${rough} ago` : `in ${rough}`;
}

/** BUDGET_EXHAUSTED as "budget exhausted". */
export const words = (symbol) => symbol.toLowerCase().replaceAll("_", " ");

/** A message of the server's as a sentence. */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
