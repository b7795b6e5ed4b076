// Approve, reject, waive or withdraw: the buttons, the dialog, and the verdict that follows.

import { DECIDED, decisionNote } from "../../../html/page/scripts/details.js";
import { all, el, replace } from "../../../html/page/scripts/dom.js";
import { state } from "../../../html/page/scripts/session.js";
import { chip, openDialog, STATUSES } from "../../../html/page/scripts/widgets.js";
import { counted, day, whole } from "../../../html/page/scripts/wording.js";
import { runName } from "./listing.js";
import { toast } from "./parts.js";
import { ask, SERVER } from "./server.js";
import { field, focusForm, signature, submitted } from "./signing.js";
import { markDone } from "./waiting.js";

/** @import { Grid } from "../../../html/page/scripts/grid.js" */
/** @import { Row } from "../../../html/page/scripts/types.js" */
/** @import { Target } from "./answers.js" */

/** @typedef {Data.Decision["decision"]} Action */

export const ACTIONS = {
  approve: {
    label: "Approve",
    key: "y",
    asks: "What you saw",
    effect: "It holds for these pixels under this contract, in later runs too.",
  },
  reject: {
    label: "Reject",
    key: "x",
    asks: "What you saw",
    effect: "These pixels fail, in this run and in later ones.",
  },
  waive: {
    label: "Waive",
    key: "w",
    asks: "Why it may fail for now",
    effect: "A waived case stays a FAIL, but blocks nothing until the failure looks different or the waiver expires.",
  },
  withdraw: {
    label: "Withdraw",
    key: "u",
    asks: "Why",
    effect: "The decision then counts as if it had not been made.",
  },
};
const WAIVER_DAYS = 14;
const NAMED_CASES = 6;

/** @param {Action} action @param {() => unknown} onclick @param {string} suffix */
export function actionButton(action, onclick, suffix = "") {
  const { label, key } = ACTIONS[action];
  const attributes = { onclick, "data-action": action, title: suffix ? null : `Key ${key}` };
  return !SERVER.read_only && el(`button.action.${DECIDED[action][0]}`, attributes, label + suffix);
}

/** @param {number} days */
function inDays(days) {
  return day(new Date(Date.now() + days * 864e5).toISOString());
}

/**
 * Its box must be ticked, so that a second Enter overturns nothing unread.
 * @param {Data.Decision[]} theirs
 */
function objection(theirs) {
  const label = `I have read ${theirs.length > 1 ? "these, and overrule them" : "this, and overrule it"}`;
  return [
    el("p", "Somebody else has decided otherwise."),
    el(
      "div.theirs",
      theirs.map((one) => decisionNote(one, one.case)),
    ),
    el("label.rule", el("input", { type: "checkbox", required: "" }), label),
  ];
}

/** @param {string} verb @param {Data.Row[]} rows @param {Data.RunTally} release */
export function toastVerdict(verb, rows, release) {
  const status = STATUSES.find((one) => rows.some((row) => row.status === one));
  const what = rows.length > 1 ? counted(rows.length, "case") : rows[0].id;
  toast(`${verb}: ${what} `, chip(status), el("span.whole", "The release: ", chip(release.status)));
}

/**
 * Resolves to whether anything was recorded.
 * @param {Target[]} targets
 * @param {Action} action
 */
export async function decideOn(targets, action) {
  const { label, asks, effect } = ACTIONS[action];
  const ids = [...new Set(targets.map(({ id }) => id))];
  const objections = el("div.objections");
  const form = el(
    "form",
    el(
      "p.names",
      ids.slice(0, NAMED_CASES).join(", "),
      ids[NAMED_CASES] && ` and ${whole(ids.length - NAMED_CASES)} more`,
    ),
    signature(action, asks),
    action === "waive" && field("expires", "Last day", { type: "date", min: inDays(0), value: inDays(WAIVER_DAYS) }),
    el("p.quiet", `${effect} The record is kept for good.`),
    objections,
    el(`button.action.${DECIDED[action][0]}`, label),
  );
  const dialog = openDialog(`${label} ${counted(ids.length, "case")} of ${runName(targets[0].run_id)}`, form);
  focusForm(form);
  const calls = [...Map.groupBy(targets, ({ run_id: run, request }) => `${run} ${request}`).values()];
  /** @type {Map<string, Data.Row>} */
  const rows = new Map();
  /** @type {string[]} */
  const overrule = [];
  await submitted(dialog, form, action, async (said) => {
    while (calls.length > 0) {
      const [{ run_id: run, request }] = calls[0];
      const answer = await ask(
        "decisions",
        { run },
        { ...said, action, request, overrule, cases: calls[0].map(({ id }) => id) },
      );
      if ("theirs" in answer) {
        if (!dialog.open) throw new Error("Somebody else has decided otherwise. Decide again to read their note.");
        overrule.push(...answer.theirs.map(({ id }) => id));
        replace(objections, objection(answer.theirs));
        all(objections, "input")[0].focus();
        return false;
      }
      for (const row of answer.rows) rows.set(row.id, row);
      markDone(calls.shift() ?? [], answer.rows, action === "withdraw" ? undefined : DECIDED[action][1].toLowerCase());
      if (calls.length === 0) toastVerdict(DECIDED[action][1], [...rows.values()], answer.run);
    }
    return true;
  });
  return rows.size > 0;
}

/**
 * Under a filter, the cases that are left can be decided together.
 * @param {Grid} grid
 */
export function gridTools({ rows, filters }) {
  if (SERVER.read_only || !Object.values(filters).some(Boolean)) return undefined;
  const waiting = rows.filter((row) => row.status === "REVIEW");
  const failing = rows.filter((row) => row.status === "FAIL" && !row.decided);
  /** @param {Action} action @param {Row[]} some */
  const button = (action, some) =>
    some.length > 0 &&
    actionButton(
      action,
      async () => (await decideOn(some, action)) && state.route(),
      ` ${counted(some.length, "case")}`,
    );
  return [button("approve", waiting), button("reject", waiting), button("waive", failing)];
}
