// Numbers, times and names, for people.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const money = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const cents = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumSignificantDigits: 2 });

export const number = (value) => whole.format(value);
export const short = (value) => compact.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function dollars(micros) {
  const value = micros / 1e6;
  if (value === 0) return "$0";
  return (value < 0.1 ? cents : money).format(value);
}

/** A length of time, rounded to a multiple of `grain`. */
export function span(exact, grain = 1) {
  const ms = Math.max(grain > 1 ? grain : 0, Math.round(exact / grain) * grain);
  if (ms < 1000) return `${ms} ms`;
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
  const rough = span(Math.abs(ms), [86_400_000, 3_600_000, 60_000].find((unit) => unit <= Math.abs(ms)) ?? 1000);
  return ms < 0 ? `${rough} ago` : `in ${rough}`;
}

/** BUDGET_EXHAUSTED as "budget exhausted". */
export const words = (symbol) => symbol.toLowerCase().replaceAll("_", " ");

/** A message of the server's as a sentence. */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
