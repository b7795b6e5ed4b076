// A dialog that writes to the store: who signs it, and what happens when the writing fails.

import { el, replace } from "../../../html/page/scripts/dom.js";
import { messageOf } from "../../../html/page/scripts/session.js";
import { prose } from "../../../html/page/scripts/widgets.js";
import { alarm } from "./parts.js";

/** @type {Record<string, string>} By what was being done, to offer again. */
const lastNotes = {};

/**
 * Kept in this browser alone. Some browsers refuse storage, and then the name is asked for each time.
 * @param {string} [name]
 */
function reviewerName(name) {
  try {
    if (name) localStorage.setItem("reviewer", name);
    return localStorage.getItem("reviewer");
  } catch {
    return null;
  }
}

/** @param {string} name @param {string} text @param {object} attributes */
export function field(name, text, attributes) {
  return el("label.field", text, el("input", { name, required: "", autocomplete: "off", ...attributes }));
}

/** @param {string} doing @param {string} question */
export function signature(doing, question) {
  return [
    field("reviewer", "Your name", { value: reviewerName() }),
    field("note", question, { value: lastNotes[doing] }),
  ];
}

/**
 * The keyboard goes to the first thing left to do.
 * @param {HTMLFormElement} form
 */
export function focusForm(form) {
  const [reviewer, note] = form.querySelectorAll("input");
  const first = reviewer?.value ? note : reviewer;
  (first ?? form.querySelector("button"))?.focus();
  first?.select();
}

/**
 * `send` says whether it is done. Resolves once the dialog is closed and nothing is under way.
 * @param {HTMLDialogElement} dialog
 * @param {HTMLFormElement} form
 * @param {string} doing
 * @param {(said: Record<string, string>) => Promise<boolean>} send
 * @returns {Promise<void>}
 */
export function submitted(dialog, form, doing, send) {
  const [button, complaint] = [form.querySelector("button"), el("p.complaint", { role: "alert" })];
  button?.before(complaint);
  let sending = false;
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => sending || resolve());
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (sending) return;
      const said = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
      sending = true;
      form.ariaBusy = "true";
      replace(complaint);
      try {
        if (await send(said)) dialog.close();
        reviewerName(said.reviewer);
        lastNotes[doing] = said.note;
      } catch (error) {
        if (dialog.open) replace(complaint, prose(messageOf(error)));
        else alarm(error, "Not saved. ");
      }
      sending = false;
      form.ariaBusy = "false";
      if (!dialog.open) resolve();
    });
  });
}
