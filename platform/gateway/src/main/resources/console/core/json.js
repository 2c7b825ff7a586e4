// JSON that keeps long numbers as they were written: an approval must show the exact arguments.

export function parse(text) {
  if (!/\d[\d.]{15}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (key, value, context) =>
    typeof value === "number" && context && String(value) !== context.source && context.source.length > 15
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** JSON text, in which characters that are invisible or turn text around are spelled out. */
export function show(value, indent = 0) {
  const spelled = (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  return (JSON.stringify(value, null, indent) ?? "").replace(/\p{Cf}/gu, (found) =>
    found.split("").map(spelled).join(""),
  );
}

/** Text as it is, and any other value as JSON. */
export const plain = (value, indent = 0) => (typeof value === "string" ? value : show(value, indent));

/** Reads a value that a person typed as JSON. */
export function typed(text) {
  try {
    return parse(text);
  } catch {
    throw new Error('That is not JSON. Put text in double quotes, as in "done".');
  }
}

/** A value on one line, for a glance: without JSON's punctuation, empty parts or hashes. */
export function glance(value, depth = 0) {
  if (value == null) return "";
  if (typeof value !== "object" || JSON.isRawJSON?.(value)) return /^[0-9a-f]{64}$/.test(value) ? "" : plain(value);
  if (depth > 2) return "…";
  const named = ([name, part]) => [name, glance(part, depth + 1)];
  const parts = Object.entries(value).slice(0, 12).map(named).filter(([, text]) => text);
  if (Array.isArray(value)) return parts.map(([, text]) => text).join("; ");
  const text = parts.map((pair) => pair.join(": ")).join(", ");
  return depth > 0 && parts.length > 1 ? `(${text})` : text;
}
