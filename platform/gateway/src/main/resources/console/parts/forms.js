// Forms, dialogs and toasts: every way in which a person acts.

import { caller } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";

const TOAST_MS = 5000;

export function toast(text) {
  const note = h(".toast", sentence(text));
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** A button. With `role`, it is disabled for a caller who lacks that role, and says so. */
export function button(text, { role, ...attributes } = {}) {
  const lacking = role && !caller.roles.includes(role);
  const type = attributes.onclick ? "button" : "submit";
  return h("button.button", { type, ...attributes, ...(lacking && { disabled: true, title: `This needs the role ${role}.` }) }, text);
}

export function input(name, label, attributes) {
  return h("label.input", h("span", label), h("input", { name, autocomplete: "off", ...attributes }));
}

/**
 * A form that outlasts refreshes for as long as its key stays. `act` is given the values and the
 * pressed button's value; what it throws is shown in the form, with what was typed still there.
 */
export function form(key, act, ...children) {
  const problem = h("p.problem", { role: "alert" });
  const controls = h("fieldset", children);
  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    const focused = document.activeElement;
    problem.textContent = "";
    controls.disabled = true;
    try {
      await act(values, event.submitter?.value, event.target);
    } catch (error) {
      problem.textContent = sentence(error.message);
    }
    controls.disabled = false;
    if (document.activeElement === document.body) focused.focus();
  }
  return h("form", { "data-key": key, "data-own": true, onsubmit }, controls, problem);
}

/** Goes first in a form whose answers cannot be taken back, so that Enter in a field chooses none. */
export const noDefaultAnswer = () => h("button", { disabled: true, hidden: true });

export function dialog(title, ...children) {
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, h("h2", title), children);
  document.body.append(box);
  box.showModal();
  return box;
}

export const cancel = (text = "Cancel") => button(text, { onclick: (event) => event.target.closest("dialog").close() });

/** Asks before acting. `confirm` is the button that goes ahead. */
export function ask(title, confirm, act, ...children) {
  const actAndClose = async (values) => {
    await act(values);
    box.close();
  };
  const box = dialog(title, form(title, actAndClose, children, h(".buttons", cancel(), confirm)));
}
