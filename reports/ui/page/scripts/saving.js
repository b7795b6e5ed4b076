// Write what was drawn into the suite, after showing the change to its file.

import { el, replace } from "../../../html/page/scripts/dom.js";
import { messageOf } from "../../../html/page/scripts/session.js";
import { chip, openDialog, prose } from "../../../html/page/scripts/widgets.js";
import { ask } from "./server.js";
import { focusForm, signature, submitted } from "./signing.js";

/** @import { Target } from "./answers.js" */

/** @param {string[]} diff */
function diffLines(diff) {
  /** @type {Record<string, string>} */
  const kinds = { "+": ".PASS", "-": ".FAIL", "@": ".quiet" };
  return el(
    "code.lines.diff",
    diff.map((line) => el(`span${kinds[line[0]] ?? ""}`, line)),
  );
}

/**
 * `foreseen` comes to the trial's verdict. Resolves to the case as it was judged again, if it was saved.
 * @param {Target} target
 * @param {object} amendment
 * @param {Promise<Data.Status | undefined>} foreseen
 */
export async function saveAmendment({ id, run_id: run }, amendment, foreseen) {
  const [query, form] = [{ run, case: id }, el("form.wide", el("p.quiet", { role: "status" }, "Reading the suite…"))];
  const dialog = openDialog(`Save the mask of ${id}`, form);
  dialog.tabIndex = -1;
  dialog.focus(); // not on Close, which an early Enter would press
  const draft = await ask("draft", query, amendment).catch(messageOf);
  if (typeof draft === "string")
    return replace(form, el("p.complaint", { role: "alert" }, "It cannot be saved: ", prose(draft)));
  if (!dialog.open) return;
  const outlook = el("p.quiet", "Judging it again…");
  foreseen.then((status) => replace(outlook, status && ["With this, the case is ", chip(status)]));
  replace(
    form,
    el("p.names", draft.suite),
    diffLines(draft.diff),
    outlook,
    draft.locked && [
      el("p.quiet", "The suite is locked. Its lock gets a new version of this case."),
      signature("save", "Why"),
    ],
    el("button.action.PASS", "Save"),
  );
  focusForm(form);
  /** @type {Data.Amended | undefined} */
  let amended;
  await submitted(dialog, form, "save", async (said) => {
    amended = await ask("amendments", query, { ...amendment, ...said, shown: draft.digest });
    return true;
  });
  return amended;
}
