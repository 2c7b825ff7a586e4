// Values of a journal or report, which may lie in the artifact store.

import { path, request } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { count } from "../core/format.js";
import { code, quiet } from "./blocks.js";
import { button, form } from "./forms.js";

const SHOWN_BYTES = 256 * 1024;

/** Fetched only when asked for, since it is large or sensitive. */
export function artifact(ref, name = ref.replace(":", "-")) {
  const content = h("div");
  async function act(values, choice) {
    const blob = await (await request(path`artifacts/${ref}`)).blob();
    if (choice === "save") return save(blob, name);
    const cut = blob.size > SHOWN_BYTES && quiet(`This is the start of ${count(blob.size, "byte")}. Save it for the whole.`);
    patch(content, code(await blob.slice(0, SHOWN_BYTES).text()), cut);
  }
  return form(ref, act, h(".inline", h("span.id.cut", { title: ref }, name), button("Show"), button("Save", { value: "save" })), content);
}

function save(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  URL.revokeObjectURL(url);
}

export function payload({ json, ref }) {
  return ref ? artifact(ref) : json != null && code(json);
}
