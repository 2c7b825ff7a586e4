// Keeps a view current, by polling or by the event stream. Both rest while the tab is hidden,
// because a browser allows all its tabs only six connections to one server.

import { request } from "./api.js";
import { parse } from "./json.js";

const RETRY_MS = 2000;

/** Waits for the time to pass or for `wake` to be signalled, and then for the tab to be visible. */
async function rest(ms, wake) {
  await new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    if (wake) wake.now = () => resolve(clearTimeout(timer));
  });
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** Runs `work` now and again, never two at once. Returns a function that asks for a turn at once. */
export function poll(signal, ms, work) {
  const wake = {};
  let asked = false;
  (async () => {
    while (!signal.aborted) {
      asked = false;
      await work();
      await rest(asked ? 0 : ms, wake);
    }
  })();
  return () => {
    asked = true;
    wake.now?.();
  };
}

/** Gives each event's type and data to `onEvent`, and after a break goes on from the last one. */
export async function follow(signal, query, onEvent, onState) {
  let last;
  while (!signal.aborted) {
    const hidden = new AbortController();
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: hidden.signal });
    try {
      const headers = last ? { "Last-Event-ID": last } : {};
      const reply = await request("events", { query, headers, signal: AbortSignal.any([signal, hidden.signal]) });
      onState(true);
      await readFrames(reply, (frame) => {
        last = frame.id ?? last;
        if (frame.data) onEvent(frame.event, parse(frame.data));
      });
    } catch {
      // Whatever broke the stream, the remedy is the same, and the view shows that it is not live.
    }
    hidden.abort();
    onState(false);
    await rest(RETRY_MS);
  }
}

async function readFrames(reply, onFrame) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (unfinished + chunk.value).split("\n\n");
    unfinished = frames.pop();
    for (const frame of frames) {
      onFrame(Object.fromEntries(frame.split("\n").map((line) => line.split(/: (.*)/s, 2))));
    }
  }
}
