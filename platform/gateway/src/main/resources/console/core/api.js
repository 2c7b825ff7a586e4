// Calls to the gateway. The token lasts as long as the tab, and travels only in a header.

import { parse } from "./json.js";

const TOKEN = "muster.token";

/** Who the gateway takes this tab for. */
export const caller = { principal: "", namespace: "", roles: [] };

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN, token);
  else sessionStorage.removeItem(TOKEN);
}

/** A template whose values are percent-encoded: path`tasks/${id}`. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "" && value !== false);
  return given.length ? `${address}?${new URLSearchParams(given)}` : address;
}

/** Throws an Error with the reply's `status`, which is 0 if there was no reply. */
export async function request(route, { query, headers, ...options } = {}) {
  const authorization = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  const reply = await fetch(withQuery(`api/v1/${route}`, query), {
    ...options,
    cache: "no-store",
    headers: { ...authorization, ...headers },
  }).catch(() => {
    throw Object.assign(new Error("The server does not answer."), { status: 0 });
  });
  if (reply.ok) return reply;
  if (reply.status === 401) dispatchEvent(new Event("unauthorized"));
  const body = await reply.json().catch(() => null);
  const message = body?.error?.message ?? `The server answered ${reply.status}.`;
  throw Object.assign(new Error(message), { status: reply.status });
}

export async function get(route, query) {
  return parse(await (await request(route, { query })).text());
}

/** As get, but null where there is no such thing. */
export function find(route, query) {
  return get(route, query).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
}

export async function post(route, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return parse(await (await request(route, options)).text());
}

/** Reads pages until it has `wanted` items. Filtered pages may be empty, so one is not enough. */
export async function gather(route, field, wanted, query = {}) {
  const items = [];
  let next = query.after;
  do {
    const page = await get(route, { limit: Math.min(wanted - items.length, 1000), ...query, after: next });
    items.push(...page[field]);
    next = page.next;
  } while (next != null && items.length < wanted);
  return { items, next };
}
