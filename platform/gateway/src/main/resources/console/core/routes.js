// The address of every view. It lies in the fragment, so the server needs no route for it.

import { path, withQuery } from "./api.js";

/** The address of a view, as in href("tasks", id, {step: 3}). */
export const href = (view, id, query) => withQuery(id ? path`#/${view}/${id}` : `#/${view}`, query);

export function go(address) {
  location.hash = address;
}

export function here() {
  const [, view = "", id = "", query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { view, id: decoded(id), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** What an evidence id names: TASK#3 is a step, TASK#f1 a fact, and TASK a child's whole report. */
export function cited(id) {
  const [, task = id, place] = /^(.*)#([^#]+)$/s.exec(id) ?? [];
  return /^\d{1,9}$/.test(place) ? { task, step: Number(place) } : { task, fact: place };
}

export function evidenceHref(id) {
  const { task, ...place } = cited(id);
  return href("tasks", task, place);
}
