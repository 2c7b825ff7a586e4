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
