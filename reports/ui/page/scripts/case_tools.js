// What the app adds to a case: decisions, trials, and the frames that the first answer left out.

import { el } from "../../../html/page/scripts/dom.js";
import { showBar } from "../../../html/page/scripts/routing.js";
import { addressOf, host, main, openRow, state } from "../../../html/page/scripts/session.js";
import { findingList } from "../../../html/page/scripts/widgets.js";
import { actionButton, decideOn, toastVerdict } from "./deciding.js";
import { listed } from "./listing.js";
import { alarm } from "./parts.js";
import { saveAmendment } from "./saving.js";
import { ask, SERVER, unpack } from "./server.js";
import { Trial } from "./trial.js";
import { markDone, moveOn } from "./waiting.js";

/** @import { CaseView } from "../../../html/page/scripts/case.js" */

/** @type {CaseTools | undefined} */
let newest;

export function openTools() {
  return newest?.view === state.openCase ? newest : undefined;
}

export class CaseTools {
  /** @type {Set<number>} */
  fetched = new Set();
  fetching = false;

  /** @param {CaseView} view */
  constructor(view) {
    this.view = view;
    this.trial = new Trial(view, () => this.save());
    newest = this;
  }

  /** The run that measured what is on screen, whatever has run since. */
  get target() {
    return { id: this.view.stored.case.id, run_id: this.view.stored.run_id };
  }

  /**
   * A range is drawn across releases, so only the queue or a comparison knows of it.
   * @returns {Data.Finding[]}
   */
  outOfRange() {
    const { row } = this.view;
    const change = state.overview?.changes?.cases.find(({ id, change }) => id === row.id && change === "drifting");
    if (this.attempt?.review) return [];
    return change ? [{ code: "REGRESSION", gate: "review", message: change.detail }] : (row.out_of_range ?? []);
  }

  /** @returns {Data.Attempt | undefined} */
  get attempt() {
    return this.view.stored.case.attempts[this.view.chosen.attempt];
  }

  notes() {
    return this.trial.note() || findingList(this.outOfRange());
  }

  card() {
    return this.trial.card();
  }

  /** @param {Data.Place} change */
  picker(change) {
    return this.trial.picker(change);
  }

  /**
   * A decision is on the attempt that stands for its request, so none is offered beside an earlier one.
   * @returns {Data.Offer[]}
   */
  offers() {
    const { attempt, view } = this;
    const { offers, case: stored } = view.stored;
    const own = stored.attempts.filter(({ request }) => request === attempt?.request);
    const stands =
      own.find(({ disposition }) => disposition === "delivered") ??
      own.findLast(({ boundaries }) => boundaries.length > 0);
    if (view.page !== view.stored || attempt !== stands) return [];
    const shown = offers.filter(({ request }) => request === undefined || request === attempt?.request);
    if (this.outOfRange().length > 0 && stored.status === "PASS")
      shown.unshift({ action: "approve", request: attempt?.request });
    if (attempt?.review || stored.waiver)
      shown.push({ action: "withdraw", request: attempt?.review && attempt.request });
    return shown;
  }

  buttons() {
    const link = { page: "history", suite: listed(this.target.run_id)?.suite, case: this.target.id };
    return [
      this.offers().map((offer) => actionButton(offer.action, () => this.decide(offer))),
      el("a.button", { href: addressOf(link, {}) }, "History"),
    ];
  }

  /** @param {Data.Offer} offer */
  async decide({ action, request }) {
    const { view, target } = this;
    const was = view.row.status;
    if (!(await decideOn([{ ...target, request }], action)) || state.openCase !== view) return;
    if (host.scope.page === "queue" && action !== "withdraw") return moveOn(was);
    const answer = await ask("case", { run: target.run_id, case: target.id, pictures: false }).catch(alarm);
    if (!answer || state.openCase !== view) return;
    view.stored = { ...answer.page, exhibits: view.stored.exhibits, base: view.stored.base };
    view.row.status = answer.page.case.status;
    view.show(view.stored);
    main.focus({ preventScroll: true });
    showBar(`${view.row.status} · ${target.id}`);
  }

  /** The change that is in sight, or else the first. */
  tickOne() {
    const { changes, place } = this.view;
    this.trial.tick(place?.number ? [place] : changes.slice(0, 1));
  }

  /** A case that still does not pass is opened again, to show why. */
  async save() {
    const { view, target, trial } = this;
    if (SERVER.read_only || trial.isEmpty) return;
    const was = view.row.status;
    const amended = await saveAmendment(target, trial.amendment, trial.verdict);
    if (!amended) return;
    const { row, run } = amended;
    markDone([target], [row], "saved");
    toastVerdict("Saved", [row], run);
    const link = view.row.link && { ...view.row.link, run: row.run_id };
    Object.assign(view.row, { status: row.status, run_id: row.run_id, link });
    if (state.openCase !== view) return;
    if (row.status === "PASS") moveOn(was);
    else openRow(view.row);
  }

  /**
   * One at a time: the frame that is then on screen is the next.
   * @param {number} frame
   */
  completeFrame(frame) {
    if (this.fetched.has(frame)) return false;
    if (!this.fetching) this.fetchFrame(frame);
    return true;
  }

  /** @param {number} frame */
  async fetchFrame(frame) {
    const { view, target } = this;
    this.fetching = true;
    const answer = await ask("case", { run: target.run_id, case: target.id, base: host.scope.base, frame }).catch(
      alarm,
    );
    this.fetching = false;
    this.fetched.add(frame);
    if (state.openCase !== view) return;
    /** @param {Data.CasePage} page */
    const exhibitsOf = ({ exhibits, base }) => [...exhibits.flat(), ...Object.values(base?.exhibits ?? {})];
    const given = answer ? exhibitsOf(unpack(answer)) : [];
    for (const [at, exhibit] of exhibitsOf(view.stored).entries()) {
      const found = given[at]?.frames.filter((one) => one.frame === frame) ?? [];
      if (found.length > 0) exhibit.frames = [...exhibit.frames.filter((one) => one.frame !== frame), ...found];
    }
    view.show(view.page, false);
  }
}
