// What a view draws on, from when it is opened until it is left.

import { empty, notice } from "../parts/blocks.js";
import { h, patch } from "./dom.js";
import { sentence } from "./format.js";
import { poll } from "./live.js";
import { href } from "./routes.js";

const HEADLINES = { 400: "That cannot be asked", 403: "Not allowed", 404: "Not found" };

export class Screen {
  #life = new AbortController();
  #trouble = h("div");
  #content = h(".page", h("p.loading", "Loading…"));
  #drawn = false;

  /** Called when only the query of the address changes. A view without one is opened anew. */
  onQuery = null;

  constructor(main, { id, query }) {
    Object.assign(this, { id, query, signal: this.#life.signal });
    main.replaceChildren(this.#trouble, this.#content);
  }

  close() {
    this.#life.abort();
  }

  draw(title, ...children) {
    if (this.signal.aborted) return;
    document.title = `${title} · Muster`;
    this.#drawn = true;
    patch(this.#content, children);
  }

  /** Runs `work` now and again. If it fails, what was drawn stays, and is marked as stale. */
  every(ms, work) {
    return poll(this.signal, ms, () =>
      work().then(
        () => patch(this.#trouble),
        (error) => this.#fail(error),
      ),
    );
  }

  #fail(error) {
    if (error.status === undefined) reportError(error);
    const cause = sentence(error.message);
    if (this.#drawn) {
      patch(this.#trouble, notice("bad", `${cause} What you see may be out of date. Trying again.`));
    } else {
      const back = h("a", { href: href("") }, "Go to the overview");
      patch(this.#content, empty(HEADLINES[error.status] ?? "This cannot be shown yet", cause, " ", back));
    }
  }
}
